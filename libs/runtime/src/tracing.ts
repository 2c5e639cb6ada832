import { VERSION, errorOf, type Answer } from '#core';

export interface AttemptSpan {
  /** The trace headers to add to the request. */
  headers: Record<string, string>;
  end: (answer: Answer) => void;
}

/** OpenTelemetry. A class, so that Nest can inject it. */
export abstract class Tracing {
  /** Undefined while tracing is off. */
  abstract readonly startAttempt?: (
    traceparent: string | null,
    attributes: Record<string, string>,
  ) => AttemptSpan;
  abstract readonly close: () => Promise<void>;
}

export const NO_TRACING: Tracing = { close: () => Promise.resolve() };

/** Undefined for anything but a W3C `traceparent`, since it is stored and comes from publishers. */
export function traceparentIn(header: unknown): string | undefined {
  return /^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/.exec(String(header))?.[0];
}

/** The packages are loaded only now, so that they cost nothing while tracing is off. They read OTEL_* themselves. */
export async function startTracing(): Promise<Tracing> {
  const [api, core, resources, sdk, { OTLPTraceExporter }] = await Promise.all([
    import('@opentelemetry/api'),
    import('@opentelemetry/core'),
    import('@opentelemetry/resources'),
    import('@opentelemetry/sdk-trace-base'),
    import('@opentelemetry/exporter-trace-otlp-proto'),
  ]);
  const provider = new sdk.BasicTracerProvider({
    resource: resources
      .resourceFromAttributes({ 'service.name': 'hookline', 'service.version': VERSION })
      .merge(resources.detectResources({ detectors: [resources.envDetector] })),
    spanProcessors: [new sdk.BatchSpanProcessor(new OTLPTraceExporter())],
  });
  const tracer = provider.getTracer('hookline', VERSION);
  const propagator = new core.W3CTraceContextPropagator();
  return {
    startAttempt(traceparent, attributes) {
      const parent = propagator.extract(api.ROOT_CONTEXT, { traceparent }, api.defaultTextMapGetter);
      const span = tracer.startSpan('POST', { kind: api.SpanKind.CLIENT, attributes }, parent);
      const headers = {};
      propagator.inject(api.trace.setSpan(parent, span), headers, api.defaultTextMapSetter);
      const end = (answer: Answer): void => {
        const message = errorOf(answer);
        if (answer.status !== null) span.setAttribute('http.response.status_code', answer.status);
        if (message) span.setStatus({ code: api.SpanStatusCode.ERROR, message });
        span.end();
      };
      return { headers, end };
    },
    // Losing the last spans must not fail a shutdown.
    close: () => provider.shutdown().catch(() => undefined),
  };
}
