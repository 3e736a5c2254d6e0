import * as errors from "./errors.js";
import type { Problem } from "./models.js";

const BY_STATUS: Record<number, typeof errors.ContextGraphAPIError> = {
  400: errors.ValidationError,
  401: errors.AuthenticationError,
  402: errors.PaymentRequiredError,
  403: errors.PermissionDeniedError,
  404: errors.NotFoundError,
  409: errors.ConflictError,
  422: errors.ValidationError,
  429: errors.RateLimitError,
};

export async function refusal(response: Response): Promise<errors.ContextGraphAPIError> {
  // A proxy's own page is no JSON.
  const body: Partial<Problem> = Object(await response.json().catch(() => ({})));
  const message = Array.isArray(body.detail) ? body.detail[0]?.msg : body.detail;
  const kind = BY_STATUS[response.status] ?? errors.ServerError;
  return new kind(message ?? `${response.url} answered ${response.status}`, response.status, body);
}
