import './look/components.css';
import './look/tokens.css';
import './look/layout.css';
import './look/parts.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { queryClient } from './api/queries.js';
import { Branded } from './look/branded.js';
import { ignoreRepeatedPresses } from './parts/repeated-presses.js';
import { Screens } from './screens/screens.js';
import { rootOf } from './session/address.js';
import { Gate } from './session/gate.js';
import { startSession } from './session/key-store.js';
import { keepFocus } from './shell/keep-focus.js';

ignoreRepeatedPresses();
const basename = rootOf(startSession());
keepFocus();

const root = document.getElementById('root');
if (!root) throw new Error('The page has no #root.');

createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <BrowserRouter basename={basename}>
        <Branded>
          <Gate>
            <Screens />
          </Gate>
        </Branded>
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
