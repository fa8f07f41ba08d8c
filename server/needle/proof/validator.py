"""Workers propose, the validator decides."""

from needle.domain.need import Obligation, Subject
from needle.domain.proof import Finding, Quote
from needle.proof.proposal import Proposal
from needle.proof.view import View


def validate(view: View, subject: Subject, obligation: Obligation, proposal: Proposal) -> Finding:
    """Check every pick against the parsed source, and quote it from there."""
    raise NotImplementedError


def requote(view: View, quote: Quote) -> Quote | None:
    """The span with the same anchor in the file as it is now."""
    raise NotImplementedError
