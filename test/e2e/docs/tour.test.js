import { test } from 'vitest'
import { followTour } from '../../support/tour.js'

test('the tour works on a machine without a sandbox', () => followTour('edit'))
