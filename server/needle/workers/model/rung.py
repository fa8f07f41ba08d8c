"""The task by which the pool gives one model its turn."""

import pkgutil

from needle.domain.usage import Attempt
from needle.settings.user import Budget, ModelSettings
from needle.workers.model.chat import GaveUp, Unavailable
from needle.workers.model.session import Session
from needle.workers.process import Task


def attempt(task: Task, model: ModelSettings, budget: Budget, function: str, *arguments: object) -> Attempt:
    """Call `module:function` with the task, a session and the arguments."""
    try:
        with Session(model, budget, task.job) as session:
            return Attempt("done", result=pkgutil.resolve_name(function)(task, session, *arguments))
    except GaveUp as ending:
        return Attempt("gave_up", str(ending), ending.draft)
    except Unavailable as ending:
        return Attempt("failed", str(ending))
