/** Starts `tcsp lsp`, and writes the result of each check to an output channel, where its columns line up. */

import * as vscode from "vscode";
import { LanguageClient, type Middleware } from "vscode-languageclient/node";

/** The answer to `tcsp.check`. It is null if the check was cancelled. */
interface CheckResult {
  verdict: "passed" | "failed" | "inconclusive" | "error";
  text: string;
}

let client: LanguageClient | undefined;

function showChecks(output: vscode.OutputChannel): Middleware {
  return {
    async executeCommand(command, parameters, next): Promise<CheckResult | null> {
      const result = (await next(command, parameters)) as CheckResult | null;
      if (result) {
        output.appendLine(`${result.text}\n`);
        if (result.verdict !== "passed") {
          output.show(true);
        }
      }
      return result;
    },
  };
}

async function restart(output: vscode.OutputChannel): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration("tcsp").get("path", "tcsp");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "csp" }));
  const options = { documentSelector, middleware: showChecks(output) };
  client = new LanguageClient("tcsp", "tcsp", { command, args: ["lsp"] }, options);
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot start ${command}. Install tcsp, or give its path in the setting tcsp.path.`);
  }
}

async function checkAtCursor(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor && client) {
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, editor.selection.active);
    await vscode.commands.executeCommand("tcsp.check", place);
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const output = vscode.window.createOutputChannel("tcsp checks");
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("tcsp.checkAtCursor", checkAtCursor),
    vscode.commands.registerCommand("tcsp.restart", () => restart(output)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("tcsp.path")) {
        await restart(output);
      }
    }),
  );
  await restart(output);
}

export async function deactivate(): Promise<void> {
  const old = client;
  client = undefined;
  if (old?.isRunning()) {
    await old.dispose();
  }
}
