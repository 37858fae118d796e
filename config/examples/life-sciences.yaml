# Genes, proteins, diseases and chemicals, and how well their statements are referenced.
wikidata:
  dump: latest
  subsets:
    life-sciences:
      # An instance of gene, protein, disease, chemical compound or type of chemical entity, or of any subclass.
      where: P31/P279*:Q7187,Q8054,Q12136,Q11173,Q113145171 | P279*:Q12136
      formats: [json.gz]
      queries:
        references-per-statement: config/examples/queries/references-per-statement.sql
        property-usage: config/examples/queries/property-usage.sql
    diseases:
      where: P31/P279*:Q12136 | P279*:Q12136
      formats: [csv]
      columns:
        id: id
        disease: label
        mesh: P486
        symptoms: P780.label
        drugs: P2176.label
        genes: P2293.label
