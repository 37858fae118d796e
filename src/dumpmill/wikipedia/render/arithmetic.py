"""The part of `{{#expr:}}` that infoboxes use for densities and shares: four operations, brackets and `round`."""

import ast
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal

from dumpmill.wikipedia.render.call import Call

_EXPRESSION = re.compile(r"([-+*/()0-9. ]{1,100}?)(?:round *+([0-9]))?")
_OPERATIONS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_DEFAULT_DECIMALS = 10


def calculate(call: Call, text: str) -> str | None:
    """The result has the wiki's separators, so that no reader takes `1.234` for a thousand."""
    if not (match := _EXPRESSION.fullmatch(text)):
        return None
    try:
        result = _value(ast.parse(match[1].strip(), mode="eval").body)
        rounded = result.quantize(Decimal(10) ** -int(match[2] or _DEFAULT_DECIMALS), ROUND_HALF_UP)
    except (SyntaxError, ArithmeticError):
        return None
    return call.style.locale.format_number(f"{rounded.normalize():f}")


def _value(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Decimal(str(number))
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATIONS:
            return _OPERATIONS[type(node.op)](_value(node.left), _value(node.right))
    raise SyntaxError
