import { readdirSync, readFileSync } from 'node:fs'
import { compress } from 'hono/compress'
import { etag } from 'hono/etag'
import { getMimeType } from 'hono/utils/mime'
import { shipped } from '../../system/paths.ts'
import type { Api } from './api.ts'

/** Serves the Companion's files, which hold no secret and so need no token. */
export function addPages(api: Api): void {
  for (const file of readdirSync(shipped('dist', 'companion'))) {
    const headers = { 'content-type': getMimeType(file) ?? 'application/octet-stream', 'cache-control': 'no-cache' }
    api.get(file === 'index.html' ? '/' : `/${file}`, compress(), etag(), (c) =>
      c.body(new Uint8Array(readFileSync(shipped('dist', 'companion', file))), 200, headers),
    )
  }
}
