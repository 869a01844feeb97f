// Starts `sluice lsp` for Sluice files, and again when its settings change.
'use strict';

const vscode = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function start() {
  const settings = vscode.workspace.getConfiguration('sluice');
  const command = settings.get('path', 'sluice');
  client = new LanguageClient('sluice', 'Sluice', { command, args: ['lsp', ...settings.get('arguments', [])] }, {
    documentSelector: [{ language: 'sluice' }],
  });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot run '${command} lsp'. Install Sluice, or set 'sluice.path'.`);
  }
}

/** @returns {Promise<void>} */
async function deactivate() {
  if (client?.isRunning()) await client.stop();
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
async function activate(context) {
  context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('sluice') && deactivate().then(start)));
  await start();
}

module.exports = { activate, deactivate };
