# `make demo`. The pages are invented, and so are the places and people in them.
results: demo/local/results
work: demo/local/work
shard_mb: 0.004  # several shards even of so small a sample, so that the engine has work to share out

wikipedia:
  languages: [en, de]
  dumps:
    en: config/demo/enwiki.xml
    de: config/demo/dewiki.xml
  datasets: core
  formats: [nt.gz, ttl]

webarchives:
  registry_from: package-index  # so that the demo contacts nothing else
  collections:
    crawl: config/demo/crawl.warc.gz

wikidata:
  dump: config/demo/wikidata.json
  rdf: [full]
  subsets:
    people: {where: "P31:Q5", formats: [json.gz, csv], columns: [id, label, P569, P19.label]}
    places: {where: "P31/P279*:Q900000006", formats: [nt.gz]}
