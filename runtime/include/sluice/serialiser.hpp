// How values travel to another rank. A type brings its own way by specialising sluice::Serialiser:
//
//     template <>
//     struct sluice::Serialiser<Name> {
//       static void write(sluice::Writer& out, const Name& name) { out.write(name.text()); }
//       static Name read(sluice::Reader& in) { return Name(in.read<std::string>()); }
//     };
#ifndef SLUICE_SERIALISER_HPP
#define SLUICE_SERIALISER_HPP

#include <sluice/detail/wire.hpp>

#endif
