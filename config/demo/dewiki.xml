<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="de">
  <siteinfo>
    <sitename>Wikipedia</sitename>
    <dbname>dewiki</dbname>
    <base>https://de.wikipedia.org/wiki/Wikipedia:Hauptseite</base>
    <generator>MediaWiki 1.43.0</generator>
    <case>first-letter</case>
    <namespaces>
      <namespace key="-2" case="first-letter">Medium</namespace>
      <namespace key="-1" case="first-letter">Spezial</namespace>
      <namespace key="0" case="first-letter" />
      <namespace key="1" case="first-letter">Diskussion</namespace>
      <namespace key="2" case="first-letter">Benutzer</namespace>
      <namespace key="3" case="first-letter">Benutzer Diskussion</namespace>
      <namespace key="4" case="first-letter">Wikipedia</namespace>
      <namespace key="5" case="first-letter">Wikipedia Diskussion</namespace>
      <namespace key="6" case="first-letter">Datei</namespace>
      <namespace key="7" case="first-letter">Datei Diskussion</namespace>
      <namespace key="8" case="first-letter">MediaWiki</namespace>
      <namespace key="9" case="first-letter">MediaWiki Diskussion</namespace>
      <namespace key="10" case="first-letter">Vorlage</namespace>
      <namespace key="11" case="first-letter">Vorlage Diskussion</namespace>
      <namespace key="12" case="first-letter">Hilfe</namespace>
      <namespace key="13" case="first-letter">Hilfe Diskussion</namespace>
      <namespace key="14" case="first-letter">Kategorie</namespace>
      <namespace key="15" case="first-letter">Kategorie Diskussion</namespace>
    </namespaces>
  </siteinfo>
  <page>
    <title>Lindenfurt</title>
    <ns>0</ns>
    <id>101</id>
    <revision>
      <id>5037</id>
      <timestamp>2025-03-01T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="1018" xml:space="preserve">{{Infobox Gemeinde in Deutschland
| Art         = Stadt
| Name        = Lindenfurt
| Bundesland  = Hessen
| Höhe        = 214
| Fläche      = 41.7
| Einwohner   = 23.506
| Website     = [https://www.lindenfurt.example/ www.lindenfurt.example]
}}
'''Lindenfurt''' ist eine [[Kleinstadt|Stadt]] in [[Hessen]] mit 23.506 Einwohnern.&lt;ref&gt;{{Internetquelle |url=https://statistik.example.org/gemeinden?ort=lindenfurt |titel=Bevölkerung der Gemeinden |abruf=2024-03-03}}&lt;/ref&gt; Sie liegt an einer alten [[Furt]] durch die [[Große Aale]].

== Geschichte ==
[[Bild:Lindenfurt Marktplatz.jpg|mini|Der Marktplatz mit dem [[Rathaus]]]]
Der Ort wurde 1187 erstmals erwähnt. Seit 1911 baut die [[Wendale Instrument Company]] hier [[Pegel (Wasserstandsmessung)|Pegel]]; das Werk leitete [[Jürgen Öhlmann]].

== Städtepartnerschaft ==
* [[Harrowmere]], England, seit 1958

== Einzelnachweise ==
&lt;references /&gt;

{{Coordinate |NS=50/48/12/N |EW=9/14/30/E |type=city |region=DE-HE}}
[[Kategorie:Ort im Aaletal]]

[[en:Lindenfurt]]</text>
    </revision>
  </page>
  <page>
    <title>Harrowmere</title>
    <ns>0</ns>
    <id>102</id>
    <revision>
      <id>5074</id>
      <timestamp>2025-03-02T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="362" xml:space="preserve">'''Harrowmere''' ist eine [[Minderstadt|Marktstadt]] im Norden [[England]]s am Fluss [[Wend (Fluss)|Wend]]. Sie hat 16.814 Einwohner (Stand 2021) und ist Partnerstadt von [[Lindenfurt]].

== Weblinks ==
* [https://www.harrowmere.example/ Website der Stadt] (englisch)

{{Lage |NS=54.21 |EW=-2.6875 |type=city |region=GB}}
[[Kategorie:Wendale]]

[[en:Harrowmere]]</text>
    </revision>
  </page>
  <page>
    <title>Ada Thornquist</title>
    <ns>0</ns>
    <id>103</id>
    <revision>
      <id>5111</id>
      <timestamp>2025-03-03T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="665" xml:space="preserve">'''Ada Thornquist''' (* [[17. April]] [[1868]] in [[Harrowmere]]; † [[2. November]] [[1951]] in [[Lindenfurt]]) war eine englische [[Hydrologie|Hydrologin]]. Vierzig Jahre lang maß sie täglich den Wasserstand des [[Wend (Fluss)|Wend]].&lt;ref&gt;{{Literatur |Autor=Maud Pell |Titel=Mills of the Wend |Datum=1987 |Seiten=41}}&lt;/ref&gt;

== Einzelnachweise ==
&lt;references /&gt;

{{SORTIERUNG:Thornquist, Ada}}
[[Kategorie:Hydrologe]]
[[Kategorie:Geboren 1868]]

{{Personendaten
|NAME=Thornquist, Ada
|KURZBESCHREIBUNG=englische Hydrologin
|GEBURTSDATUM=17. April 1868
|GEBURTSORT=[[Harrowmere]]
|STERBEDATUM=2. November 1951
|STERBEORT=[[Lindenfurt]]
}}

[[en:Ada Thornquist]]</text>
    </revision>
  </page>
  <page>
    <title>Jürgen Öhlmann</title>
    <ns>0</ns>
    <id>104</id>
    <revision>
      <id>5148</id>
      <timestamp>2025-03-04T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="402" xml:space="preserve">'''Jürgen Öhlmann''' (* [[5. Januar]] [[1871]] in [[Lindenfurt]]; † [[30. August]] [[1944]] ebenda) war ein deutscher [[Feinmechaniker]]. Mit [[Ada Thornquist]] gründete er 1902 die [[Wendale Instrument Company]].

== Weblinks ==
* [https://archiv.example.org/nachlässe/öhlmann Nachlass] im Stadtarchiv

{{SORTIERUNG:Ohlmann, Jurgen}}
[[Kategorie:Person (Lindenfurt)]]
[[Kategorie:Geboren 1871]]</text>
    </revision>
  </page>
  <page>
    <title>Große Aale</title>
    <ns>0</ns>
    <id>105</id>
    <revision>
      <id>5185</id>
      <timestamp>2025-03-05T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="436" xml:space="preserve">{{Infobox Fluss
| NAME    = Große Aale
| LAGE    = [[Hessen]]
| LÄNGE   = 38.2
| QUELLE  = Am [[Eschenkopf]]
| MÜNDUNG = Bei [[Lindenfurt]] in die [[Fulda (Fluss)|Fulda]]
| NACHWEIS-LÄNGE = {{Internetquelle |url=https://gewaesser.example.org/aale |titel=Gewässersteckbrief}}
}}
Die '''Große Aale''' ist ein 38,2&amp;nbsp;km langer Nebenfluss der [[Fulda (Fluss)|Fulda]]. &lt;!-- Die [[Kleine Aale]] fehlt noch. --&gt;

[[Kategorie:Aaletal]]</text>
    </revision>
  </page>
  <page>
    <title>Aale (Fluss)</title>
    <ns>0</ns>
    <id>106</id>
    <redirect title="Große Aale" />
    <revision>
      <id>5222</id>
      <timestamp>2025-03-06T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="30" xml:space="preserve">#WEITERLEITUNG [[Große Aale]]</text>
    </revision>
  </page>
  <page>
    <title>Juergen Oehlmann</title>
    <ns>0</ns>
    <id>107</id>
    <redirect title="Jürgen Öhlmann" />
    <revision>
      <id>5259</id>
      <timestamp>2025-03-07T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="30" xml:space="preserve">#REDIRECT [[Jürgen Öhlmann]]</text>
    </revision>
  </page>
  <page>
    <title>Vorlage:Lage</title>
    <ns>10</ns>
    <id>108</id>
    <redirect title="Vorlage:Coordinate" />
    <revision>
      <id>5296</id>
      <timestamp>2025-03-08T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="37" xml:space="preserve">#WEITERLEITUNG [[Vorlage:Coordinate]]</text>
    </revision>
  </page>
  <page>
    <title>Kategorie:Aaletal</title>
    <ns>14</ns>
    <id>109</id>
    <revision>
      <id>5333</id>
      <timestamp>2025-03-09T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="70" xml:space="preserve">Das Tal der [[Große Aale|Großen Aale]].

[[Kategorie:Tal in Hessen]]</text>
    </revision>
  </page>
  <page>
    <title>Kategorie:Ort im Aaletal</title>
    <ns>14</ns>
    <id>110</id>
    <revision>
      <id>5370</id>
      <timestamp>2025-03-10T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="49" xml:space="preserve">[[Kategorie:Aaletal]]
[[Kategorie:Ort in Hessen]]</text>
    </revision>
  </page>
  <page>
    <title>Kategorie:Wendale</title>
    <ns>14</ns>
    <id>111</id>
    <revision>
      <id>5407</id>
      <timestamp>2025-03-11T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="52" xml:space="preserve">[[Kategorie:Tal in England]]
[[en:Category:Wendale]]</text>
    </revision>
  </page>
</mediawiki>
