# docs/configuration.md lists every key.
wikipedia:
  languages: [simple]  # Wikipedia codes, such as [en, de, zh-min-nan]
  dumps:               # a path, URL, glob or list for each language
    simple: simplewiki-latest-pages-articles.xml.bz2
  datasets: core       # or a list of names from docs/datasets.md
  formats: [nt.gz]     # nt, nq, ttl or tql, each plain, .gz or .bz2
