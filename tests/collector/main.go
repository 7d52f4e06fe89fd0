// An OpenTelemetry Collector for the tests, with just the components that the config of
// `telemetry run` names. `.ci/install` builds it.
package main

import (
	"errors"
	"os"

	"github.com/open-telemetry/opentelemetry-collector-contrib/connector/spanmetricsconnector"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/processor/batchprocessor"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
)

func factories() (all otelcol.Factories, _ error) {
	var errs [5]error
	all.Extensions, errs[0] = otelcol.MakeFactoryMap(
		bearertokenauthextension.NewFactory(), healthcheckextension.NewFactory())
	all.Receivers, errs[1] = otelcol.MakeFactoryMap(otlpreceiver.NewFactory())
	all.Processors, errs[2] = otelcol.MakeFactoryMap(
		batchprocessor.NewFactory(), resourceprocessor.NewFactory())
	all.Connectors, errs[3] = otelcol.MakeFactoryMap(spanmetricsconnector.NewFactory())
	all.Exporters, errs[4] = otelcol.MakeFactoryMap(otlphttpexporter.NewFactory())
	all.Telemetry = otelconftelemetry.NewFactory()
	return all, errors.Join(errs[:]...)
}

func main() {
	resolver := confmap.ResolverSettings{
		ProviderFactories: []confmap.ProviderFactory{envprovider.NewFactory(), fileprovider.NewFactory()},
	}
	command := otelcol.NewCommand(otelcol.CollectorSettings{
		BuildInfo:              component.BuildInfo{Command: "otelcol-contrib", Version: "0.165.0"},
		Factories:              factories,
		ConfigProviderSettings: otelcol.ConfigProviderSettings{ResolverSettings: resolver},
	})
	if command.Execute() != nil {
		os.Exit(1)
	}
}
