import { Injectable } from '@nestjs/common';

/** Keeps each webhook's OAuth token. */
@Injectable()
export class OAuthTokens {}
