<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.8/">
  <page><title>Mapping en:Infobox settlement</title><ns>204</ns><id>1</id><revision><id>1</id>
    <text>{{TemplateMapping | mapToClass = Settlement | mappings =
      {{PropertyMapping | templateProperty = name | ontologyProperty = foaf:name}}
      {{PropertyMapping | templateProperty = population_total | ontologyProperty = populationTotal}}
    }}</text>
  </revision></page>
  <page><title>Mapping en:Infobox scientist</title><ns>204</ns><id>2</id><revision><id>2</id>
    <text>{{TemplateMapping | mapToClass = Person | mappings =
      {{PropertyMapping | templateProperty = name | ontologyProperty = foaf:name}}
      {{PropertyMapping | templateProperty = birth_date | ontologyProperty = birthDate}}
      {{PropertyMapping | templateProperty = birth_place | ontologyProperty = birthPlace}}
      {{PropertyMapping | templateProperty = spouse | ontologyProperty = spouse}}
    }}</text>
  </revision></page>
  <page><title>Mapping en:Infobox river</title><ns>204</ns><id>3</id><revision><id>3</id>
    <text>{{TemplateMapping | mapToClass = River | mappings =
      {{PropertyMapping | templateProperty = name | ontologyProperty = foaf:name}}
      {{PropertyMapping | templateProperty = length | ontologyProperty = length}}
    }}</text>
  </revision></page>
  <page><title>Mapping en:Infobox company</title><ns>204</ns><id>4</id><revision><id>4</id>
    <text>{{TemplateMapping | mapToClass = Company | mappings =
      {{PropertyMapping | templateProperty = name | ontologyProperty = foaf:name}}
      {{PropertyMapping | templateProperty = founders | ontologyProperty = foundedBy}}
      {{PropertyMapping | templateProperty = num_employees | ontologyProperty = numberOfEmployees}}
    }}</text>
  </revision></page>
</mediawiki>
