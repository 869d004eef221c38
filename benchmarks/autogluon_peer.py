"""AutoGluon at its defaults, run by the interpreter of its own environment.

Arguments: the training file, the test file, the task, and where to write the test outputs.
It prints its processor seconds.
"""

import os
import sys
import tempfile

import pandas as pd
from autogluon.tabular import TabularPredictor

train_file, test_file, task, output_file = sys.argv[1:]
start = sum(os.times()[:4])
train, test = pd.read_csv(train_file), pd.read_csv(test_file)
with tempfile.TemporaryDirectory() as folder:
    problem = {"problem_type": task, "eval_metric": "mean_squared_error"}
    problem = problem if task == "regression" else {"eval_metric": "log_loss"}
    model = TabularPredictor(train.columns[-1], path=folder, verbosity=0, **problem)
    model.fit(train, num_cpus=1)
    outputs = model.predict(test) if task == "regression" else model.predict_proba(test)
outputs.to_csv(output_file, index=False)
print(sum(os.times()[:4]) - start)
