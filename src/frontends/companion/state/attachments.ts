// Images that have not been sent. Web Storage has room for only two or three, so it holds their keys in IndexedDB.
import { clear, createStore, delMany, get, keys, set } from 'idb-keyval'
import type { Image } from '../../client/browser.ts'
import { newId } from './storage.ts'

/** A key. An earlier release stored the image itself. */
export type Attachment = string | Image

/** Until then another tab's draft, which this one cannot see, may well name it. */
const SPARED_MS = 24 * 60 * 60_000

const store = createStore('rille', 'attachments')
/** Those that the browser had no room for last as long as the page. */
const unstored = new Map<string, Image>()

export async function storeImage(image: Image): Promise<Attachment> {
  const key = `${Date.now()}-${newId()}`
  await set(key, image, store).catch(() => unstored.set(key, image))
  return key
}

/** Undefined if the browser has lost it. */
export const imageOf = async (attachment: Attachment): Promise<Image | undefined> =>
  typeof attachment === 'string'
    ? (unstored.get(attachment) ?? get<Image>(attachment, store).catch(() => undefined))
    : attachment

export async function sweepImages(): Promise<void> {
  const named = JSON.stringify([localStorage, sessionStorage])
  const isUnused = (key: string): boolean => Date.now() - Number.parseInt(key, 10) > SPARED_MS && !named.includes(key)
  await keys<string>(store)
    .then((all) => delMany(all.filter(isUnused), store))
    .catch(() => {})
}

export const forgetImages = (): Promise<void> => clear(store).catch(() => {})
