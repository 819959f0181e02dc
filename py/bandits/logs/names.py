"""What a name suggests. A name only settles what a column's content leaves open."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

_MAX_NAME_LENGTH = 200


class Hint(Enum):
    ARM = auto()
    REWARD = auto()
    IMPRESSIONS = auto()
    SIZE = auto()
    HEADCOUNT = auto()
    PROPENSITY = auto()
    TIME = auto()
    USER = auto()
    TEST = auto()
    CONTROL = auto()
    TOTAL = auto()
    AGGREGATE = auto()
    STATISTIC = auto()
    MEAN = auto()
    SD = auto()
    STANDARD_ERROR = auto()
    VARIANCE = auto()
    SUM = auto()
    SQUARES = auto()
    GAIN = auto()
    COST = auto()
    MONEY = auto()
    FAILURE = auto()
    RATE = auto()
    SEGMENT = auto()


# Verbose regular expressions for the whole name, in lower case and without its spaces and punctuation.
_WHOLE_NAME_PATTERNS = {
    Hint.ARM: r"""(ab|test|exp|experiment|chosen|logged|assigned)?
        (arm|action|variant|variante|variation|group|version|treatment|item|headline|article|bucket|condition
        |creative|ad|banner|option)(id|name|key|index)?""",
    Hint.REWARD: r"""(is|has|did|was|num|total)?
        (rewards?|clicks?|clicked|convert|converted|conversions?|outcome|success|successes|purchased?
        |purchases|bought|retention|retained|signups?|signedup|revenue)\d*""",
    Hint.IMPRESSIONS: r"(num|total)?(impressions|trials|pulls)",
    Hint.SIZE: r"""(num|total|unique)?
        (impressions|trials|pulls|views|visitors|visits|users|sessions|sent|n|count|samplesize)""",
    Hint.HEADCOUNT: r"(num|total|unique)?(visitors|users|sent|n|count|samplesize)",
    Hint.PROPENSITY: r"(logging|logged|action|arm|assignment)?(propensity(score)?|pscore|prob|probability)",
    Hint.TIME: r"(event|visit|exposure|test)?(timestamp|datetime|date|day|week|period|ts)(utc)?",
    Hint.USER: r""".*(user|visitor|customer|client|member|account|anonymous|distinct|cookie|device|session)
        (pseudo)?id|user|visitor|customer|cookie|u?u?id""",
    Hint.TEST: r"(ab|clickability)?(test|exp|experiment|campaign)(id|name|key)?",
    Hint.CONTROL: r"""(control|ctrl|original|baseline|default|old|current|existing|holdout|placebo|kontroll
        |témoin).*""",
    Hint.TOTAL: r"(grand)?totals?|sum",
    Hint.AGGREGATE: r"""(grand|sub)?totals?|sum|summe|suma|somme|totale|overall|combined|zusammen|ensemble
        |all(variants|arms|groups|users|visitors|days)?|alle|(ins)?gesamt(ergebnis)?|todos
        |average|avg|mean|median|durchschnitt|mittelwert|moyenne|promedio|difference|diff|(up)?lift""",
    Hint.STATISTIC: r"mean|avg|average|sum|total|value|y|yes|true|1|10|outcome|result|response|metric|rate",
}
# Likewise, for the start of any word of the name.
_WORD_PATTERNS = {
    Hint.MEAN: r"(mean|avg|average|mittelwert|moyenne|media)\b",
    Hint.SD: r"(sd|std|stddev|stdev|sigma)\b|standard\s?(dev|abw)|écart.type|desviaci",
    Hint.STANDARD_ERROR: r"(se|sem)\b|(std|standard)\W*(err|fehler)",
    Hint.VARIANCE: r"(var|variance|varianz)\b",
    Hint.SUM: r"(sum|total)\b",
    Hint.SQUARES: r"squar|(sq|sumsq|ss|sum2)\b",
    Hint.GAIN: r"""reward|click|klick|clic|convert|conver[st]i|konver|success|succ[eè]s|erfolg|purchas|bought
        |buy|order|bestell|commande|pedido|(ge)?k[aä]uf|achat|achet|compra|sale|sold|vente|venta|revenue
        |umsatz|ingreso|receita|profit|income|earn|amount|retention|retain|sign|regist|subscri|activat
        |install|download|engage|open|book|paid|checkout|donat|renew|upgrad|enrol|complet|surviv|recover
        |view|pageview|visit(s|ed)?\b|sessions|transaction
        |(wins?|won|ctr|cvr|cr|likes?|leads?|goals?|cart|cured|gmv|ltv|arpu|aov)\b""",
    Hint.COST: r"""cost|kosten|co[uû]t|custo\b|loss|lost|verlust|perte|p[eé]rdida|regret|latenc|error|fehler
        |churn|bounce|fail|crash|refund|cancel|unsubscri|uninstall|complain|penalt|expense|abandon|fraud
        |chargeback|died|death|dead\b|mortal|adverse|defect|delay|timeout|spam|drop|reject|declin
        |sign(ed)?\W?out""",
    Hint.MONEY: r"revenue|umsatz|ingreso|receita|chiffre|amount|spend|cost|kosten|price|profit",
    Hint.FAILURE: r"""(no|not|non|un|nicht|keine?|sans|sin|didn)\b|(non|not|un)(conver|click)|fail|miss|lost
        |^(0([.,]0+)?|false|falsch|faux|falso|nein)$""",
    Hint.RATE: r"(rate|ratio|ctr|cvr|cr|quote|taux|tasa)\b",
    Hint.SEGMENT: r"country|region|city|device|browser|platform|os\b|mobile|channel|source|segment|gender"
    r"|age\b",
}
# Words that leave the direction of a gain as it is. Any other could reverse it, as in "order problems".
_NEUTRAL_WORD = re.compile(
    r"""is|has|did|was|any|made|first|num|number|of|per|total|sum|mean|avg|average|count|rate|percent|pct
    |unique|users?|visitors?|customers?|session|page|ad|link|email|net|gross|value|flag|up|through|add|added
    |after|post|usd|eur|gbp|[dw]?\d+[dw]?|day\d*|[a-z]""",
    re.VERBOSE,
)
_HEADER_HINTS = (Hint.ARM, Hint.REWARD, Hint.SIZE, Hint.PROPENSITY, Hint.TIME)


def simplify_name(name: str) -> str:
    """In lower case, without spaces, punctuation and anything in brackets."""
    return re.sub(r"[\W_]", "", re.sub(r"\(.*\)|\[.*\]", "", name[:_MAX_NAME_LENGTH]).casefold())


def _separate_words(name: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name[:_MAX_NAME_LENGTH]).casefold()


@lru_cache(maxsize=10_000)
def _has_one_hint(name: str, hint: Hint) -> bool:
    if hint in _WHOLE_NAME_PATTERNS:
        return bool(re.fullmatch(_WHOLE_NAME_PATTERNS[hint], simplify_name(name), re.VERBOSE))
    return bool(re.search(rf"\b({_WORD_PATTERNS[hint]})", _separate_words(name), re.VERBOSE))


def has_hint(name: str, *hints: Hint) -> bool:
    """Whether the name suggests any of the hints."""
    return any(_has_one_hint(name[:_MAX_NAME_LENGTH], hint) for hint in hints)


def is_control_name(name: str) -> bool:
    return has_hint(name, Hint.CONTROL)


def is_gain_name(name: str) -> bool:
    """Whether the name makes it plain that more is better."""
    if has_hint(name, Hint.COST, Hint.FAILURE):
        return False
    text = re.sub(r"(?<=add)(ed)?\s?to\b|(?<=\d)[\s-]days?\b", "", _separate_words(name))
    words = [word for word in re.findall(r"\w+", text) if not _NEUTRAL_WORD.fullmatch(word)]
    return has_hint(name, Hint.REWARD) or (bool(words) and all(has_hint(word, Hint.GAIN) for word in words))


def count_header_hints(row: Sequence[str]) -> int:
    """How many roles the cells of a row would name, if it were the header."""
    return sum(any(has_hint(cell, hint) for cell in row) for hint in _HEADER_HINTS)
