#!/usr/bin/env node
// Runs statements on a ClickHouse data directory: chdb DIR STATEMENT...
const { writeSync } = require("node:fs");
const { Session } = require("chdb");

const [dir, ...statements] = process.argv.slice(2);
const session = new Session(dir);
for (const statement of statements) {
  // process.stdout would make the pipe non-blocking, and cut short what ClickHouse writes to it.
  writeSync(1, session.query(statement, "TSV"));
}
session.close();
