<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Wikipedia</sitename>
    <dbname>enwiki</dbname>
    <base>https://en.wikipedia.org/wiki/Main_Page</base>
    <generator>MediaWiki 1.43.0</generator>
    <case>first-letter</case>
    <namespaces>
      <namespace key="-2" case="first-letter">Media</namespace>
      <namespace key="-1" case="first-letter">Special</namespace>
      <namespace key="0" case="first-letter" />
      <namespace key="1" case="first-letter">Talk</namespace>
      <namespace key="2" case="first-letter">User</namespace>
      <namespace key="3" case="first-letter">User talk</namespace>
      <namespace key="4" case="first-letter">Wikipedia</namespace>
      <namespace key="5" case="first-letter">Wikipedia talk</namespace>
      <namespace key="6" case="first-letter">File</namespace>
      <namespace key="7" case="first-letter">File talk</namespace>
      <namespace key="8" case="first-letter">MediaWiki</namespace>
      <namespace key="9" case="first-letter">MediaWiki talk</namespace>
      <namespace key="10" case="first-letter">Template</namespace>
      <namespace key="11" case="first-letter">Template talk</namespace>
      <namespace key="12" case="first-letter">Help</namespace>
      <namespace key="13" case="first-letter">Help talk</namespace>
      <namespace key="14" case="first-letter">Category</namespace>
      <namespace key="15" case="first-letter">Category talk</namespace>
    </namespaces>
  </siteinfo>
  <page>
    <title>Harrowmere</title>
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
      <text bytes="1594" xml:space="preserve">{{Short description|Market town on the River Wend}}
{{About|the town|other uses|Harrowmere (disambiguation)}}
{{Infobox settlement
| name             = Harrowmere
| settlement_type  = [[Market town]]
| image_skyline    = Harrowmere quay at dusk.jpg
| coordinates      = {{coord|54|12|36|N|2|41|15|W|display=inline,title}}
| subdivision_type = Country
| subdivision_name = [[England]]
| established_date = 1214
| area_total_km2   = 18.4
| elevation_m      = 62
| population_total = 16,814&lt;ref name=&quot;census&quot;&gt;{{cite web |url=https://statistics.example.org/census?area=harrowmere&amp;year=2021 |title=Harrowmere: census profile |access-date=3 March 2024}}&lt;/ref&gt;
| population_as_of = 2021
| website          = {{URL|https://www.harrowmere.example}}
}}
'''Harrowmere''' is a [[market town]] in the north of [[England]], where the [[River Wend]] leaves the hills. It had 16,814 inhabitants in 2021.&lt;ref name=&quot;census&quot; /&gt; The town grew around its [[watermill]]s and is the seat of the [[Wendale Instrument Company]].

== History ==
[[File:Harrowmere mill 1890.jpg|thumb|The upper mill in 1890, seen from [[Corvin Bridge]]]]
A market was granted in 1214.&lt;ref&gt;{{cite book |last=Pell |first=Maud |title=Mills of the Wend |publisher=Wendale Press |year=1987 |page=41}}&lt;/ref&gt; The [[Corvin Bridge|bridge]] replaced a ferry in 1871. &lt;!-- [[Harrowmere Castle]] is a legend and is not linked. --&gt;

== Twin towns ==
* {{flagicon|Germany}} [[Lindenfurt]], Germany

== References ==
{{Reflist}}

== External links ==
* [https://www.harrowmere.example/ Official website]

[[Category:Towns in Wendale]]

[[de:Harrowmere]]</text>
    </revision>
  </page>
  <page>
    <title>Ada Thornquist</title>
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
      <text bytes="956" xml:space="preserve">{{Infobox scientist
| name        = Ada Thornquist
| birth_date  = {{birth date|1868|4|17|df=y}}
| birth_place = [[Harrowmere]], England
| death_date  = {{death date and age|1951|11|2|1868|4|17|df=y}}
| death_place = [[Lindenfurt]], Germany
| fields      = {{hlist|[[Hydrology]]|[[Surveying]]}}
| known_for   = The Thornquist gauge
}}
'''Ada Thornquist''' (17 April 1868 – 2 November 1951) was an English [[Hydrology|hydrologist]] who measured the [[River Wend]] every day for forty years.&lt;ref&gt;{{Web cite |url=https://archive.example.org/people/thornquist |title=The Thornquist papers}}&lt;/ref&gt; She founded the [[Wendale Instrument Company]] with [[Jürgen Öhlmann]].

== Work ==
Her gauge gives the flow as &lt;math&gt;Q = k\,{{h}^{3/2}}&lt;/math&gt;, where ''h'' is the height of the water.

== References ==
&lt;references /&gt;

{{DEFAULTSORT:Thornquist, Ada}}
[[Category:1868 births]]
[[Category:1951 deaths]]
[[Category:People from Harrowmere]]

[[de:Ada Thornquist]]</text>
    </revision>
  </page>
  <page>
    <title>River Wend</title>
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
      <text bytes="608" xml:space="preserve">{{Infobox river
| name    = River Wend
| source1 = [[Skarrow Fell]]
| mouth   = [[Irish Sea]]
| length  = {{convert|74|km|mi|abbr=on}}
}}
The '''River Wend''' rises on [[Skarrow Fell]] and flows {{convert|74|km|mi}} west through [[Harrowmere]] to the [[Irish Sea]].

== Crossings ==
{| class=&quot;wikitable&quot;
! Crossing !! Opened
|-
| [[Corvin Bridge]] || 1871
|-
| [[Harrowmere#History|Harrowmere ferry]] || before 1300
|}

Its daily levels are published at https://rivers.example.org/wend/levels.

{{Coord|54.1503|-2.9127|type:river|display=title}}
[[Category:Wendale]]

[[de:Wend (Fluss)]]
[[fr:Wend (fleuve)]]</text>
    </revision>
  </page>
  <page>
    <title>Corvin Bridge</title>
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
      <text bytes="352" xml:space="preserve">{{Infobox bridge
| name    = Corvin Bridge
| crosses = [[River Wend]]
| locale  = [[Harrowmere]]
| length  = {{convert|112|m|ft}}
| open    = {{start date|1871|6|9|df=y}}
}}
'''Corvin Bridge''' is a [[wrought iron]] [[arch bridge]] over the [[Wend]]. Its plaque reads &quot;Built to outlast the river&quot;.

{{Location|54|12|41|N|2|41|2|W}}
[[Category:Wendale]]</text>
    </revision>
  </page>
  <page>
    <title>Wendale Instrument Company</title>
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
      <text bytes="558" xml:space="preserve">{{Infobox company
| name          = Wendale Instrument Company
| industry      = [[Measuring instrument]]s
| founded       = {{start date and age|1902}}
| founders      = {{ubl|[[Ada Thornquist]]|[[Jürgen Öhlmann]]}}
| hq_location   = [[Harrowmere]]
| num_employees = 240
| website       = {{URL|https://instruments.example}}
}}
The '''Wendale Instrument Company''' makes [[stream gauge]]s and [[rain gauge]]s. It has had works in [[Lindenfurt]] since 1911.&lt;ref&gt;[https://instruments.example/history#1911 Our history]&lt;/ref&gt;

{{Reflist}}
[[Category:Wendale]]</text>
    </revision>
  </page>
  <page>
    <title>Harrowmere (disambiguation)</title>
    <ns>0</ns>
    <id>106</id>
    <revision>
      <id>5222</id>
      <timestamp>2025-03-06T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="148" xml:space="preserve">'''Harrowmere''' may refer to:
* [[Harrowmere]], a town in England
* [[Harrowmere (novel)|''Harrowmere'' (novel)]], by Maud Pell

{{Disambiguation}}</text>
    </revision>
  </page>
  <page>
    <title>Wend</title>
    <ns>0</ns>
    <id>107</id>
    <redirect title="River Wend" />
    <revision>
      <id>5259</id>
      <timestamp>2025-03-07T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="24" xml:space="preserve">#REDIRECT [[River Wend]]</text>
    </revision>
  </page>
  <page>
    <title>Thornquist</title>
    <ns>0</ns>
    <id>108</id>
    <redirect title="Ada Thornquist" />
    <revision>
      <id>5296</id>
      <timestamp>2025-03-08T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="28" xml:space="preserve">#REDIRECT [[Ada Thornquist]]</text>
    </revision>
  </page>
  <page>
    <title>Harrow Mere</title>
    <ns>0</ns>
    <id>109</id>
    <redirect title="Harrowmere" />
    <revision>
      <id>5333</id>
      <timestamp>2025-03-09T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="56" xml:space="preserve">#REDIRECT [[Harrowmere]]
{{R from alternative spelling}}</text>
    </revision>
  </page>
  <page>
    <title>Template:Location</title>
    <ns>10</ns>
    <id>110</id>
    <redirect title="Template:Coord" />
    <revision>
      <id>5370</id>
      <timestamp>2025-03-10T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="28" xml:space="preserve">#REDIRECT [[Template:Coord]]</text>
    </revision>
  </page>
  <page>
    <title>Template:Web cite</title>
    <ns>10</ns>
    <id>111</id>
    <redirect title="Template:Cite web" />
    <revision>
      <id>5407</id>
      <timestamp>2025-03-11T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="31" xml:space="preserve">#REDIRECT [[Template:Cite web]]</text>
    </revision>
  </page>
  <page>
    <title>Template:Infobox bridge</title>
    <ns>10</ns>
    <id>112</id>
    <revision>
      <id>5444</id>
      <timestamp>2025-03-12T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="117" xml:space="preserve">{{Infobox
| above = {{{name}}}
| label1 = Crosses | data1 = {{{crosses|}}}
}}&lt;noinclude&gt;{{Documentation}}&lt;/noinclude&gt;</text>
    </revision>
  </page>
  <page>
    <title>Category:Wendale</title>
    <ns>14</ns>
    <id>113</id>
    <revision>
      <id>5481</id>
      <timestamp>2025-03-13T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="91" xml:space="preserve">The valley of the [[River Wend]].

[[Category:Valleys of England]]
[[de:Kategorie:Wendale]]</text>
    </revision>
  </page>
  <page>
    <title>Category:Towns in Wendale</title>
    <ns>14</ns>
    <id>114</id>
    <revision>
      <id>5518</id>
      <timestamp>2025-03-14T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="50" xml:space="preserve">[[Category:Wendale]]
[[Category:Towns in England]]</text>
    </revision>
  </page>
  <page>
    <title>Category:People from Harrowmere</title>
    <ns>14</ns>
    <id>115</id>
    <revision>
      <id>5555</id>
      <timestamp>2025-03-15T09:30:00Z</timestamp>
      <contributor>
        <username>Example</username>
        <id>1</id>
      </contributor>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="44" xml:space="preserve">{{Cat main|Harrowmere}}
[[Category:Wendale]]</text>
    </revision>
  </page>
</mediawiki>
