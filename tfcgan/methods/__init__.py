"""One folder for each method. Each holds a `job.JOB`, the class that runs call."""

import importlib

from tfcgan.methods.job import Job


def job_type(method: str) -> type[Job]:
    return importlib.import_module(f"tfcgan.methods.{method}.job").JOB
