/** The root of everything that the SDK throws. */
export class ContextGraphSDKError extends Error {
  override name = this.constructor.name;
}

/** No usable reply came. A write may still have happened. */
export class ContextGraphTransportError extends ContextGraphSDKError {}
/** The service could not be reached or started, or did not answer in time. */
export class ContextGraphConnectionError extends ContextGraphTransportError {}

/** The model answered, but its turn may not be stored. `messages` has the turn, answer included, and can be sent again. */
export class TurnNotStoredError extends ContextGraphSDKError {
  constructor(
    readonly messages: { role: "user" | "assistant"; content: string }[],
    cause: Error,
  ) {
    super(`the turn was not stored: ${cause.message}`, { cause });
  }
}

/** The service refused. Match on `code`; `body` is its whole reply. */
export class ContextGraphAPIError extends ContextGraphSDKError {
  readonly code: string;
  readonly field: string;

  constructor(
    message: string,
    readonly status: number,
    readonly body: Record<string, unknown>,
  ) {
    super(message);
    this.code = String(body.code ?? "");
    this.field = String(body.field ?? "");
  }
}

/** 400 and 422. */
export class ValidationError extends ContextGraphAPIError {}
/** 401. */
export class AuthenticationError extends ContextGraphAPIError {}
/** 402. `body.offer` says what is for sale. */
export class PaymentRequiredError extends ContextGraphAPIError {}
/** The payer's limits forbid the purchase, so nothing was signed. */
export class SpendingCapError extends PaymentRequiredError {}
/** 403. */
export class PermissionDeniedError extends ContextGraphAPIError {}
/** 404. */
export class NotFoundError extends ContextGraphAPIError {}
/** 409. */
export class ConflictError extends ContextGraphAPIError {}
/** 429. */
export class RateLimitError extends ContextGraphAPIError {}
/** Any other status. */
export class ServerError extends ContextGraphAPIError {}
