// Prints the errors and warnings that Khronos' validator finds in the glTF files that it is given.
const { readFileSync } = require("fs");
const { validateBytes } = require("gltf-validator");

async function faults(file) {
  const report = await validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
  return report.issues.messages.filter((each) => each.severity < 2).map((each) => ({ file, ...each }));
}

Promise.all(process.argv.slice(2).map(faults)).then((found) => console.log(JSON.stringify(found.flat())));
