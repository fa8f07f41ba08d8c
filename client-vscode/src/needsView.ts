// Stored proofs: whether each holds, why not, and what it rests on.
import * as vscode from "vscode";

import type { Commands } from "./commands";
import type { Need, Obligation, Proof, Route } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { joined } from "./text";
import { group, icon, type Row, Tree } from "./tree";

interface Stored {
  repository: Repository;
  need: Need;
  proofId: string;
}

const OBLIGATIONS: Record<Obligation, [name: string, route: Route]> = {
  implementation_location: ["location", "locate.implementation"],
  runtime_flow: ["flow", "trace.state-flow"],
  focused_tests: ["tests", "tests.relevant"],
};

export function needsView(server: Server): vscode.Disposable {
  const tree = new Tree("needle.needs", () =>
    server.rows(async (repository) => {
      const { proofs } = await server.request("needle/listProofs", repository, {});
      return proofs.map((proof) => row(server, repository, proof));
    }),
  );
  server.onStatus(tree.refresh);
  // Other processes add proofs without a word.
  tree.view.onDidChangeVisibility(tree.refresh);
  return tree;
}

export function proofCommands(server: Server): Commands {
  return {
    "needle.invalidateProof": ({ target }: Row<Stored>) =>
      target && server.request("needle/invalidateProof", target.repository, { proofId: target.proofId }),
    "needle.invalidateProofs": () =>
      Promise.all(server.distinct.map((repository) => server.request("needle/invalidateProof", repository, {}))),
  };
}

function row(server: Server, repository: Repository, proof: Proof): Row<Stored> {
  const [name, route] = OBLIGATIONS[proof.obligation];
  const holding = proof.outcome === "found" ? icon("pass", "testing.iconPassed") : icon("circle-large-outline");
  return {
    id: `${repository.root} ${proof.id}`,
    label: proof.subject.name,
    description: joined(name, proof.outcome !== "found" && proof.outcome, !proof.fresh && "stale", proof.subject.path),
    tooltip: proof.reason ?? `Holds. Proven ${new Date(proof.created * 1000).toLocaleString()}.`,
    iconPath: proof.fresh ? holding : icon("history", "list.warningForeground"),
    contextValue: "proof",
    target: { repository, need: { route, subject: proof.subject }, proofId: proof.id },
    children: async () => {
      const { reason, places, searches } = await server.request("needle/showProof", repository, { proofId: proof.id });
      const quotes = places.map((place) => ({
        label: place.symbol,
        description: `${place.path}:${place.lines[0]}`,
        iconPath: icon("code"),
        command: repository.link(place),
      }));
      return [
        ...(reason ? [{ label: reason, iconPath: icon("warning", "list.warningForeground") }] : []),
        ...group("Quotes", quotes),
        ...group(
          "Searches",
          searches.map((label) => ({ label, iconPath: icon("search") })),
        ),
      ];
    },
  };
}
