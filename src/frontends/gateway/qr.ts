import { renderUnicodeCompact } from 'uqr'

/** A link as a QR code in rows of half blocks, with a border thin enough for 24 rows. Draw them white on black. */
export const qrCode = (link: string): string[] => renderUnicodeCompact(link, { border: 1 }).split('\n')
