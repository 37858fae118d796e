# docs/configuration.md lists every key, and docs/downloads.md explains dates and mirrors.
wikipedia:
  languages: [simple]  # Wikipedia codes, such as [en, de, zh-min-nan], or a set: top10, mappings, dbpedia, all
  date: latest         # or 20260101; to move on to a newer dump, delete results/wikipedia-date.txt
  datasets: core       # or a list of names from docs/datasets.md
  formats: [nt.gz]     # nt, nq, ttl or tql, each plain, .gz or .bz2
  # dumps:             # files that you have already: a path, URL, glob or list for each language
  #   simple: simplewiki-latest-pages-articles.xml.bz2

download:
  mirrors: [https://dumps.wikimedia.org]
  # contact: you@example.org  # Wikimedia asks clients to say whom to write to
