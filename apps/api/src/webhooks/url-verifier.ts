import { Injectable } from '@nestjs/common';

/** Has a URL prove that its owner wants the webhook. */
@Injectable()
export class UrlVerifier {}
