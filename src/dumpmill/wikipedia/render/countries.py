"""The articles that flag templates link to."""

import re

import babel
from babel.core import get_global

from dumpmill.wikipedia.values.locale import Locale
from dumpmill.wikipedia.wiki import Wiki


def countries(wiki: Wiki, locale: Locale) -> dict[str, str]:
    """Titles by ISO 3166 code of two or three letters, by sporting code, and by the country's usual name."""
    words = wiki.words("countries")
    names = locale.cldr.territories if locale.cldr else {}
    titles = {code: name.replace("’", "'") for code, name in names.items() if code.isalpha()}
    titles.update(words["titles"])
    iso = {code: new[0] for code, new in get_global("territory_aliases").items() if re.fullmatch("[A-Z]{3}", code)}
    codes = iso | {code: code for code in words["former"]} | words["codes"]
    english = babel.Locale("en").territories  # flag templates everywhere take English names too
    by_name = {name: titles[code] for code, name in (*english.items(), *names.items()) if code in titles}
    return by_name | {code: titles[same] for code, same in codes.items() if same in titles} | titles
