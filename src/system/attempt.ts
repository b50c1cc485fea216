/** The result, or undefined if it throws. It is for work where the cause of a failure makes no difference. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}
