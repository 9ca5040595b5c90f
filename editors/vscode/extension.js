const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { contributes } = require("./package.json");

let client;

exports.activate = () => {
  const command = vscode.workspace.getConfiguration("loaderd").get("path");
  const documentSelector = contributes.languages.map(({ id }) => ({ scheme: "file", language: id }));
  client = new LanguageClient("loaderd", "loaderd", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
