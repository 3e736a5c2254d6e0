import { type PaymentRequiredError, SpendingCapError } from "./errors.js";
import type { Offer } from "./models.js";

/** An x402 quote. */
export interface Quote {
  accepts: Array<{ network: string; asset: string; amount: string }>;
}

export interface PayerOptions {
  /** Turns a quote into an x402 payment. It is never asked past a limit. */
  sign(quote: Quote): object | Promise<object>;
  /** In whole tokens, for this payer's lifetime. */
  maxTotal: number;
  /** In whole tokens, for each memory. */
  maxPrice?: number;
  /** The one token that may be spent, as `NETWORK/ADDRESS`. The default is the service's own. */
  asset?: string;
  /** Of `asset`. The default is 6. */
  decimals?: number;
}

/** Prices have six decimals, so millionths add up exactly. */
const millionths = (price: number) => Math.round(price * 1e6);
const roundedDown = (cap: number) => millionths(cap) - Number(millionths(cap) / 1e6 > cap);

/** Lets a client answer a 402, within a cap. */
export class Payer {
  #spent = 0;

  constructor(readonly options: PayerOptions) {}

  /** All that was signed, since a signed payment can be settled whatever the reply was. */
  get spent(): number {
    return this.#spent / 1e6;
  }

  /** The payment's header. */
  async pay(due: PaymentRequiredError, asset: string, decimals: number): Promise<string> {
    const { x402: quote, offer } = due.body as { x402: Quote; offer: Offer };
    const [terms] = quote.accepts;
    const { maxTotal, maxPrice = maxTotal } = this.options;
    const price = millionths(offer.price);
    const left = Math.min(roundedDown(maxPrice), roundedDown(maxTotal) - this.#spent);
    const refuse = (problem: string) => new SpendingCapError(`the quote ${problem}, so nothing was paid`, 402, due.body);
    if (!terms || `${terms.network}/${terms.asset}`.toLowerCase() !== asset.toLowerCase()) {
      throw refuse(`is in another token, ${terms?.network}/${terms?.asset}`);
    }
    if (price < 0 || BigInt(terms.amount) * 1_000_000n !== BigInt(price) * 10n ** BigInt(decimals)) {
      throw refuse(`does not fit the offer's price in a token of ${decimals} decimals`);
    }
    if (!(price <= left)) throw refuse(`is for ${offer.price}, and the cap leaves ${left / 1e6}`);
    this.#spent += price;
    try {
      // The signer may choose among terms, so it gets only those that were checked.
      const payment = JSON.stringify(await this.options.sign({ ...quote, accepts: [terms] }));
      return btoa(String.fromCodePoint(...new TextEncoder().encode(payment)));
    } catch (error) {
      this.#spent -= price;
      throw error;
    }
  }
}
