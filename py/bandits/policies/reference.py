"""Text about policies and their parameters, for the command line's help and the reference pages."""

from bandits.core import limits, validation
from bandits.core.parameters import Parameter, format_parameter_value
from bandits.policies.base import Policy


def get_summary(policy: type[Policy]) -> str:
    """The first line of the policy's docstring."""
    return (policy.__doc__ or "").partition("\n")[0]


def format_default(parameter: Parameter) -> str:
    default = parameter.default
    return f"{default:.4g}" if isinstance(default, float) else format_parameter_value(default)


def _format_bound(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else validation.format_exact(value).replace("e-0", "e-")


def format_range(parameter: Parameter) -> str:
    if parameter.is_boolean:
        return "true or false"
    if parameter.minimum == -limits.MAX_MAGNITUDE:
        text = "any number"
    elif parameter.maximum == limits.MAX_MAGNITUDE:
        text = f"{_format_bound(parameter.minimum)} or more"
    else:
        text = f"{_format_bound(parameter.minimum)} to {_format_bound(parameter.maximum)}"
    if parameter.is_integer:
        text = f"whole, {text}"
    return f"{text}; or a list, one per arm" if parameter.is_per_arm else text
