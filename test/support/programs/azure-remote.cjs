// Usage: node azure-remote.cjs ACCESS_JSON METHOD ARGUMENTS_JSON. Node reads the stand-in's root only as it starts.
const { azureKind } = require("../../../dist/components/azure/kind");

const [access, method, args] = [JSON.parse(process.argv[2]), process.argv[3], JSON.parse(process.argv[4])];
(method === "leftovers" ? azureKind.leftovers(access) : azureKind.connect(access)[method](...args)).then(
  (result) => console.log(JSON.stringify({ result })),
  (error) => console.log(JSON.stringify({ error: error.message })),
);
