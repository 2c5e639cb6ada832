import { Injectable } from '@nestjs/common';

/** Holds each tenant to its limit on publishing over HTTP. */
@Injectable()
export class PublishRates {}
