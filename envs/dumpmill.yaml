# For --sdm conda. dumpmill.post-deploy.sh adds the package and its libraries.
channels: [conda-forge]
dependencies:
  - python=3.13
  - openjdk=17
  - pip
