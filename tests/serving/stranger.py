"""Runs pickled requests through exports, in a v1 session and with no way to import tfcgan."""

import pickle
import sys

sys.modules["tfcgan"] = None
import tensorflow as tf  # noqa: E402

answers = []
for folder, requests in pickle.load(sys.stdin.buffer):
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signatures = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def
        for name, inputs in requests:
            fetches = {key: tensor.name for key, tensor in signatures[name].outputs.items()}
            feeds = {tensor.name: inputs[key] for key, tensor in signatures[name].inputs.items()}
            answers.append(session.run(fetches, feeds))
pickle.dump(answers, sys.stdout.buffer)
