// What the pages use of other people's libraries.

import 'uplot/dist/uPlot.min.css';

export {default as uPlot} from 'uplot';
export {render} from 'preact';
export {useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState} from 'preact/hooks';
export {html} from 'htm/preact';
