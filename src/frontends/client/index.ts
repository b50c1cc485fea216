export * from './browser.ts'
export { type ServedClient, type ServeOptions, serve } from './serve.ts'
