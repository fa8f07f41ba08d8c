"""The status and its notification, and the requests about stored proofs."""

import asyncio

from needle.domain.status import CacheStats, ProofDetail, Status
from needle.engine.repository import Repository
from needle.lsp.server import NeedleServer, Params

# Changes within this time share one notification, which keeps it off the path of a hit.
_COALESCE_SECONDS = 0.05


class ProofParams(Params):
    proof_id: str


class InvalidateParams(Params):
    proof_id: str | None = None


def register(server: NeedleServer) -> None:
    loop = asyncio.get_running_loop()
    due: set[Repository] = set()

    def changed(repository: Repository) -> None:
        if repository not in due and not loop.is_closed():
            due.add(repository)
            loop.call_soon_threadsafe(loop.call_later, _COALESCE_SECONDS, send, repository)

    def send(repository: Repository) -> None:
        due.discard(repository)
        server.notify("needle/statusChanged", repository.status().to_wire())

    server.engine.on_change = changed

    @server.request("needle/status", Params)
    async def status(params: Params) -> Status:
        return server.repository(params.root).status()

    @server.request("needle/listProofs", Params)
    async def list_proofs(params: Params) -> object:
        proofs = await server.run("Checking proofs", server.repository(params.root).proofs.list)
        return {"proofs": [proof.to_wire() for proof in proofs]}

    @server.request("needle/showProof", ProofParams)
    async def show_proof(params: ProofParams) -> ProofDetail:
        proofs = server.repository(params.root).proofs
        return await server.run("Checking a proof", lambda job: proofs.show(params.proof_id, job))

    @server.request("needle/invalidateProof", InvalidateParams)
    async def invalidate_proof(params: InvalidateParams) -> object:
        repository = server.repository(params.root)
        count = await server.run("Dropping proofs", lambda job: repository.proofs.invalidate(params.proof_id))
        repository.notify()
        return {"invalidated": count}

    @server.request("needle/cacheStats", Params)
    async def cache_stats(params: Params) -> CacheStats:
        proofs = server.repository(params.root).proofs
        return await server.run("Counting proofs", lambda job: proofs.stats())
