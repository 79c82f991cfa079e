"""Refusing a request inside the graph, so that any server gives the cause."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import tensorflow as tf

MAX_QUOTED = 500


def require(
    passed: tf.Tensor, message: str, items: tf.Tensor | None = None
) -> AbstractContextManager[None]:
    """Fail the request unless all `passed`. The first item that did not goes in the `{}`."""
    if items is not None:
        before, _, after = message.partition("{}")
        culprit = tf.strings.substr(tf.strings.reduce_join(items[~passed][:1]), 0, MAX_QUOTED)
        message = tf.strings.join([before, culprit, after])
    check = tf.raw_ops.Assert(condition=tf.reduce_all(passed), data=[message])
    return tf.control_dependencies([check])


def same_rows(first: tf.Tensor, second: tf.Tensor) -> AbstractContextManager[None]:
    return require(tf.size(first) == tf.size(second), "each input needs the same number of rows")


def positions(wanted: tf.Tensor, names: Sequence[str], kind: str) -> tf.Tensor:
    """Where each wanted name is in `names`. An unknown one fails the request."""
    matches = wanted[:, None] == tf.constant(names)
    message = f"unknown {kind} '{{}}'; known: {', '.join(names)}"
    with require(tf.reduce_any(matches, axis=1), message, wanted):
        return tf.argmax(tf.cast(matches, tf.int32), axis=1)
