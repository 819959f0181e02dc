"""The colour, dash and label of each policy's series. No two policies in a chart look or read alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypedDict

from bandits.policies.base import Policy

COLOUR_COUNT = 8
DASH_COUNT = 8


class SeriesStyle(TypedDict):
    """Keyword arguments for a line, a table cell or a control."""

    colour: int
    dash: int


def assign_styles(policies: Sequence[Policy]) -> list[SeriesStyle]:
    """Each policy keeps its own colour unless an earlier one has it, and then gets the least used one.

    With more policies than colours, those that share a colour have different dashes.
    """
    reserved_colours = {policy.colour_index for policy in policies}
    styles: list[SeriesStyle] = []
    for policy in policies:
        use_counts = Counter(style["colour"] for style in styles)
        colour = policy.colour_index
        if use_counts[colour]:
            colour = min(
                range(COLOUR_COUNT), key=lambda index: (use_counts[index], index in reserved_colours)
            )
        used_dashes = {style["dash"] for style in styles if style["colour"] == colour}
        dashes = ((policy.dash_index + step) % DASH_COUNT for step in range(DASH_COUNT))
        dash = next((dash for dash in dashes if dash not in used_dashes), policy.dash_index)
        styles.append(SeriesStyle(colour=colour, dash=dash))
    return styles


def build_short_labels(policies: Sequence[Policy]) -> list[str]:
    """Titles, which stay constant while a slider moves. Policies that share a title add their parameters."""
    title_counts = Counter(policy.title for policy in policies)
    return number_duplicates(
        [policy.title if title_counts[policy.title] == 1 else policy.label for policy in policies]
    )


def number_duplicates(labels: Sequence[str]) -> list[str]:
    """Append " #1", " #2", … to labels that occur more than once."""
    label_counts = Counter(labels)
    occurrences: Counter[str] = Counter()
    unique_labels = []
    for label in labels:
        occurrences[label] += 1
        unique_labels.append(label if label_counts[label] == 1 else f"{label} #{occurrences[label]}")
    return unique_labels


def zip_with_styles[Item](
    items: Iterable[Item], policies: Sequence[Policy]
) -> list[tuple[Item, str, SeriesStyle]]:
    """Pair each policy's item with its label and its style."""
    return list(zip(items, build_short_labels(policies), assign_styles(policies), strict=True))
