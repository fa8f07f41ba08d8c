// Offers `needle mcp` to VS Code's agent, once for each working tree.
import * as vscode from "vscode";

import { OWN_ENVIRONMENT } from "./executable";
import type { Server } from "./server";

export function offerToAgent(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  server.onState(() => changed.fire());
  return vscode.lm.registerMcpServerDefinitionProvider("needle", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions() {
      const { program, distinct } = server;
      if (!program) return [];
      return distinct.map(({ folder }) => {
        const label = distinct.length > 1 ? `Needle (${folder.name})` : "Needle";
        const definition = new vscode.McpStdioServerDefinition(label, program, ["mcp"], OWN_ENVIRONMENT);
        definition.cwd = folder.uri;
        return definition;
      });
    },
  });
}
