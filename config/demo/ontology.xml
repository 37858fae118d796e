<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.8/">
  <page><title>OntologyClass:Agent</title><ns>200</ns><id>1</id><revision><id>1</id>
    <text>{{Class | rdfs:subClassOf = owl:Thing | owl:disjointWith = Place}}</text>
  </revision></page>
  <page><title>OntologyClass:Person</title><ns>200</ns><id>2</id><revision><id>2</id>
    <text>{{Class | rdfs:subClassOf = Agent}}</text>
  </revision></page>
  <page><title>OntologyClass:Company</title><ns>200</ns><id>3</id><revision><id>3</id>
    <text>{{Class | rdfs:subClassOf = Agent}}</text>
  </revision></page>
  <page><title>OntologyClass:Place</title><ns>200</ns><id>4</id><revision><id>4</id>
    <text>{{Class | rdfs:subClassOf = owl:Thing}}</text>
  </revision></page>
  <page><title>OntologyClass:Settlement</title><ns>200</ns><id>5</id><revision><id>5</id>
    <text>{{Class | rdfs:subClassOf = Place}}</text>
  </revision></page>
  <page><title>OntologyClass:River</title><ns>200</ns><id>6</id><revision><id>6</id>
    <text>{{Class | rdfs:subClassOf = Place}}</text>
  </revision></page>
  <page><title>OntologyProperty:Foaf:name</title><ns>202</ns><id>7</id><revision><id>7</id>
    <text>{{DatatypeProperty | rdfs:domain = owl:Thing | rdfs:range = rdf:langString}}</text>
  </revision></page>
  <page><title>OntologyProperty:BirthDate</title><ns>202</ns><id>8</id><revision><id>8</id>
    <text>{{DatatypeProperty | rdfs:domain = Person | rdfs:range = xsd:date}}</text>
  </revision></page>
  <page><title>OntologyProperty:PopulationTotal</title><ns>202</ns><id>9</id><revision><id>9</id>
    <text>{{DatatypeProperty | rdfs:domain = Settlement | rdfs:range = xsd:nonNegativeInteger}}</text>
  </revision></page>
  <page><title>OntologyProperty:Length</title><ns>202</ns><id>10</id><revision><id>10</id>
    <text>{{DatatypeProperty | rdfs:domain = owl:Thing | rdfs:range = Length}}</text>
  </revision></page>
  <page><title>OntologyProperty:NumberOfEmployees</title><ns>202</ns><id>11</id><revision><id>11</id>
    <text>{{DatatypeProperty | rdfs:domain = Company | rdfs:range = xsd:nonNegativeInteger}}</text>
  </revision></page>
  <page><title>OntologyProperty:BirthPlace</title><ns>202</ns><id>12</id><revision><id>12</id>
    <text>{{ObjectProperty | rdfs:domain = Person | rdfs:range = Place}}</text>
  </revision></page>
  <page><title>OntologyProperty:Spouse</title><ns>202</ns><id>13</id><revision><id>13</id>
    <text>{{ObjectProperty | rdfs:domain = Person | rdfs:range = Person}}</text>
  </revision></page>
  <page><title>OntologyProperty:FoundedBy</title><ns>202</ns><id>14</id><revision><id>14</id>
    <text>{{ObjectProperty | rdfs:domain = Company | rdfs:range = Person}}</text>
  </revision></page>
</mediawiki>
