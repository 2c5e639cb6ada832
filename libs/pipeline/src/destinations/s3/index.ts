import { hash } from 'node:crypto';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { DELIVERED, s3Target, type S3Fields, type SendResult } from '#core';
import { failureOfThrown, unconfirmed, type AwsService } from '../aws/aws-failures.js';
import { clientConfig } from '../aws/client-config.js';
import { failed, type Connect, type ServiceMessage } from '../services/service-client.js';
import { objectKeyOf } from './object-key.js';

const S3: AwsService = {
  title: 'S3',
  errors: {
    'service.credentials': ['InvalidAccessKeyId', 'InvalidToken'],
    'service.not_found': ['NoSuchBucket'],
    'service.throttled': ['SlowDown'],
    'service.unavailable': ['BadDigest', 'OperationAborted', 'RequestTimeout'],
    'service.too_large': ['EntityTooLarge'],
    'service.refused': ['KeyTooLongError', 'MetadataTooLarge'],
  },
};

export const connect: Connect<S3Fields> = (fields, context) => {
  const client = new S3Client({
    ...clientConfig(fields, s3Target(fields), context),
    // Only AWS is sure to have a host name for each bucket.
    forcePathStyle: (fields.endpoint ?? context.settings.awsEndpoint) !== undefined,
    followRegionRedirects: false,
    expectContinueHeader: false,
    disableS3ExpressSessionAuth: true,
    useArnRegion: false,
    // Not every compatible service knows the newer checksums. All know MD5, which Object Lock accepts too.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });

  async function put(message: ServiceMessage, abortSignal: AbortSignal): Promise<SendResult> {
    const command = new PutObjectCommand({
      Bucket: fields.bucket,
      Key: objectKeyOf(message, context.webhookId, fields.prefix),
      Body: message.body,
      ContentType: 'application/json',
      ContentMD5: hash('md5', message.body, 'base64'),
      Metadata: message.attributes,
    });
    try {
      const { ETag: tag } = await client.send(command, { abortSignal });
      return tag ? DELIVERED : failed(unconfirmed(S3));
    } catch (thrown) {
      return failed(failureOfThrown(S3, thrown));
    }
  }

  return {
    publish: (messages, signal) => Promise.all(messages.map((message) => put(message, signal))),
    // Its connections are the sender's.
    close: () => Promise.resolve(),
  };
};
