"""Fills `{{ name }}` and `{{ name:.1f }}` in prose from the variables of a page's `bandit-numbers` blocks."""

import re
from collections.abc import Mapping

from bandits.core.errors import build_unknown_name_error

from .errors import PageError

_PLACEHOLDER = r"\{\{(?P<padding> *)(?P<field>(?P<name>[A-Za-z_]\w*)[^{}\n]*?) *\}\}"
_INLINE_CODE = r"(?P<code>(?P<ticks>`+)[^\n]+?(?P=ticks))"
# The delimiters of pymdownx.arithmatex. A formula cannot span paragraphs.
_TEX = r"(?:(?!\n\s*\n).)+?"
_FORMULA = (
    rf"(?<!\\)(?P<formula>\$\${_TEX}\$\$|\$(?!\s)(?:\\.|[^\\$\n])+?(?<!\s)\$|\\\({_TEX}\\\)|\\\[{_TEX}\\\]"
    rf"|\\begin\{{(?P<environment>[a-z*]+)\}}{_TEX}\\end\{{(?P=environment)\}})"
)
_TOKEN = re.compile(f"{_INLINE_CODE}|{_FORMULA}|{_PLACEHOLDER}", re.DOTALL)
_FORMULA_PLACEHOLDER = re.compile(_PLACEHOLDER)


def fill_placeholders(text: str, variables: Mapping[str, object], first_line: int = 1) -> str:
    r"""Fills the placeholders in `text` as `str.format` would, except in inline code.

    In a formula, double braces are also TeX. There a placeholder must name a variable and have spaces inside
    its braces, or else have a format specification.

    >>> print(fill_placeholders(r"{{a}} and $\frac{{a}}{b} = {{ a }}$", {"a": 2}))
    2 and $\frac{{a}}{b} = 2$
    """

    def format_field(match: re.Match[str]) -> str:
        line = first_line + text.count("\n", 0, match.start())
        if match["name"] not in variables:
            raise PageError(str(build_unknown_name_error("number", match["name"], variables)), line)
        try:
            return f"{{{match['field']}}}".format_map(variables)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise PageError(f"Cannot fill in {match[0]}: {error}.", line) from None

    def replace_token(token: re.Match[str]) -> str:
        if token["code"]:
            return token[0]
        if not token["formula"]:
            return format_field(token)
        parts, position = [], token.start()
        for match in _FORMULA_PLACEHOLDER.finditer(text, token.start(), token.end()):
            has_format = re.search(r":[,.]\d*[a-z%]?$", match["field"])
            if has_format or (match["padding"] and match["name"] in variables):
                parts += [text[position : match.start()], format_field(match)]
                position = match.end()
        return "".join([*parts, text[position : token.end()]])

    return _TOKEN.sub(replace_token, text)
