// A local chain with the official x402 facilitator and client. It prints its settings, takes a test's orders under
// /test/, and ends when standard input closes. The arguments are the contracts' file, a free port and the decimals.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme as Paying } from "@x402/evm/exact/client";
import { ExactEvmScheme as Settling } from "@x402/evm/exact/facilitator";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import solc from "solc";
import { createWalletClient, http, parseSignature, publicActions } from "viem";
import { generatePrivateKey, nonceManager, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";

const [contractsFile, port, decimals] = process.argv.slice(2);
const [rpc, network] = [`http://127.0.0.1:${port}`, `eip155:${foundry.id}`];

const platform = `${process.platform}-${process.arch.replace("x64", "amd64")}`;
const program = createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${platform}/bin/anvil`);
const anvil = spawn(program, ["--port", port, "--silent"], { stdio: "ignore" });
anvil.on("exit", () => process.exit(1));
process.on("exit", () => anvil.kill());
process.stdin.on("end", () => process.exit()).resume();

const input = {
  language: "Solidity",
  sources: { all: { content: readFileSync(contractsFile, "utf8") } },
  settings: { viaIR: true, evmVersion: "cancun", optimizer: { enabled: true }, outputSelection: { all: { "*": ["abi", "evm.bytecode"] } } },
};
const compiled = JSON.parse(solc.compile(JSON.stringify(input))).contracts.all;

const account = privateKeyToAccount(generatePrivateKey(), { nonceManager });
const chain = createWalletClient({ account, chain: foundry, transport: http(rpc), pollingInterval: 30 }).extend(publicActions);
const fund = () => chain.request({ method: "anvil_setBalance", params: [account.address, `0x1${"0".repeat(20)}`] });
while (await fund().then(() => false, () => true)) await sleep(50);

async function deploy(name, args) {
  const { abi, evm } = compiled[name];
  const hash = await chain.deployContract({ abi, args, bytecode: `0x${evm.bytecode.object}` });
  return { abi, address: (await chain.waitForTransactionReceipt({ hash })).contractAddress };
}
const write = async (contract, functionName, args) =>
  chain.waitForTransactionReceipt({ hash: await chain.writeContract({ ...contract, functionName, args }) });

const key = generatePrivateKey();
const payer = privateKeyToAccount(key);
const coin = await deploy("Coin", [Number(decimals), payer.address, 100n * 10n ** BigInt(decimals)]);
const registry = await deploy("Registry", []);
const facilitator = new x402Facilitator();
facilitator.register(network, new Settling(toFacilitatorEvmSigner({ ...chain, address: account.address })));
const client = x402Client.fromConfig({
  schemes: [{ network, client: new Paying(payer) }],
  spendControls: { allowedAssets: [{ network, asset: coin.address }] },
});

let [fault, settlements] = ["", 0];
const never = new Promise(() => {});
const routes = {
  "/supported": () => facilitator.getSupported(),
  "/verify": (it) => facilitator.verify(it.paymentPayload, it.paymentRequirements),
  "/settle": async (it) => {
    if (fault === "hangs before settling") return (settlements++, never);
    const outcome = await facilitator.settle(it.paymentPayload, it.paymentRequirements);
    settlements++;
    if (fault === "hangs after settling") return never;
    return fault === "denies settling" ? { success: false, errorReason: "unexpected_error", transaction: "", network } : outcome;
  },
  "/test/fault": (it) => (fault = it),
  "/test/settlements": () => settlements,
  "/test/balance": async (owner) => Number(await chain.readContract({ ...coin, functionName: "balanceOf", args: [owner] })),
  "/test/sign": (quote) => client.createPaymentPayload(quote),
  "/test/sign-message": (message) => payer.signMessage({ message }),
  "/test/assign": async (args) => (await write(registry, "assign", args)).status,
  // The payer spends a payment's nonce on a transfer to itself.
  "/test/divert": async (payment) => {
    const message = { ...payment.payload.authorization, to: payer.address };
    const types = { from: "address", to: "address", value: "uint256", validAfter: "uint256", validBefore: "uint256", nonce: "bytes32" };
    const signature = await payer.signTypedData({
      domain: { ...payment.accepted.extra, chainId: foundry.id, verifyingContract: coin.address },
      types: { TransferWithAuthorization: Object.entries(types).map(([name, type]) => ({ name, type })) },
      primaryType: "TransferWithAuthorization",
      message,
    });
    const { v, r, s } = parseSignature(signature);
    return (await write(coin, "transferWithAuthorization", [...Object.keys(types).map((it) => message[it]), v, r, s])).status;
  },
  "/test/fetch": async ({ url, key, body }) => {
    const request = { method: "POST", headers: { "X-Agent-Key": key }, body: JSON.stringify(body) };
    const reply = await wrapFetchWithPayment(fetch, client)(url, request);
    const receipt = reply.headers.get("payment-response");
    return { status: reply.status, body: await reply.json(), receipt: receipt && JSON.parse(atob(receipt)) };
  },
};

const server = createServer(async (request, response) => {
  if (fault === "down" && !request.url.startsWith("/test/")) return request.destroy();
  const body = request.method === "POST" ? await json(request) : null;
  const reply = await Promise.resolve(routes[request.url](body)).catch((error) => ({ error: error.message }));
  response.end(JSON.stringify(reply));
});
server.listen(0, "127.0.0.1", () => {
  const url = `http://127.0.0.1:${server.address().port}`;
  console.log(JSON.stringify({ url, rpc, asset: coin.address, registry: registry.address, payer: payer.address, key }));
});
