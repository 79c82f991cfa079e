"""Choosing a data set's attributes, and which of them exclude each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfcgan.data.dataset import UNKNOWN, Dataset, Split
from tfcgan.errors import TfcganError

PAPER_ATTRIBUTES = ("Black_Hair", "Blond_Hair", "Brown_Hair", "Male", "Young")
HAIR_COLOURS = ("Black_Hair", "Blond_Hair", "Brown_Hair", "Gray_Hair")


def resolve(wanted: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """The data's own spelling of each name, whatever the case it was typed in."""
    spelling = {name.casefold(): name for name in names} | {name: name for name in names}
    found = [spelling.get(name) or spelling.get(name.casefold(), "") for name in wanted]
    if "" in found:
        unknown = wanted[found.index("")]
        raise TfcganError(f"unknown attribute {unknown!r}; known: {', '.join(names)}")
    return tuple(dict.fromkeys(found))


def as_classes(dataset: Dataset, wanted: Sequence[str] | None) -> Dataset:
    """One attribute is two classes. Several are classes if no image has two of them."""
    if dataset.has_classes:
        return dataset
    names = resolve(wanted or dataset.names, dataset.names)
    columns = [dataset.names.index(name) for name in names]

    def converted(split: Split) -> Split:
        cells = split.labels[:, columns].astype(int)
        if len(names) == 1:
            return replace(split, labels=cells[:, 0])
        if (np.sum(cells == 1, axis=1) > 1).any():
            raise TfcganError(
                f"{dataset.source} has attributes, and refine needs classes; "
                "choose one with --attributes, or use --method matchgan"
            )
        return replace(split, labels=np.where(cells.max(axis=1) == 1, cells.argmax(1), UNKNOWN))

    return replace(
        dataset,
        names=names if len(names) > 1 else (f"not {names[0]}", names[0]),
        groups=(),
        train=converted(dataset.train),
        test=converted(dataset.test) if dataset.test else None,
    )


def choose_attributes(
    dataset: Dataset, wanted: Sequence[str] | None, exclusive: Sequence[Sequence[str]] | None
) -> Dataset:
    if dataset.has_classes:
        if wanted or exclusive:
            raise TfcganError(f"{dataset.source} has classes, so it has no attributes to choose")
        return dataset
    default = PAPER_ATTRIBUTES if set(PAPER_ATTRIBUTES) < set(dataset.names) else dataset.names
    names = resolve(wanted or default, dataset.names)
    groups = [resolve(group, names) for group in exclusive or ()]
    declared = [name for group in groups for name in group]
    if len(declared) > len(set(declared)):
        raise TfcganError("--exclusive names an attribute in two groups")
    for group in (*dataset.groups, HAIR_COLOURS):
        if not set(group) & set(declared):
            groups.append(tuple(name for name in group if name in names))
    columns = [dataset.names.index(name) for name in names]

    def narrowed(split: Split) -> Split:
        return replace(split, labels=split.labels[:, columns])

    return replace(
        dataset,
        names=names,
        groups=tuple(dict.fromkeys(group for group in groups if len(group) > 1)),
        train=narrowed(dataset.train),
        test=narrowed(dataset.test) if dataset.test else None,
    )
