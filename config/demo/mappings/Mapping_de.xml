<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.8/">
  <page><title>Mapping de:Infobox Gemeinde in Deutschland</title><ns>208</ns><id>1</id><revision><id>1</id>
    <text>{{TemplateMapping | mapToClass = Settlement | mappings =
      {{PropertyMapping | templateProperty = Name | ontologyProperty = foaf:name}}
      {{PropertyMapping | templateProperty = Einwohner | ontologyProperty = populationTotal}}
    }}</text>
  </revision></page>
  <page><title>Mapping de:Infobox Fluss</title><ns>208</ns><id>2</id><revision><id>2</id>
    <text>{{TemplateMapping | mapToClass = River | mappings =
      {{PropertyMapping | templateProperty = NAME | ontologyProperty = foaf:name}}
      {{PropertyMapping | templateProperty = LÄNGE | ontologyProperty = length | unit = kilometre}}
    }}</text>
  </revision></page>
</mediawiki>
