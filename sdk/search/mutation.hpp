// Random changes to formulas. A result may be useless, or the same as what it was made from.
#ifndef UELU_SDK_SEARCH_MUTATION_HPP_
#define UELU_SDK_SEARCH_MUTATION_HPP_

#include <cstddef>

#include "sdk/search/dice.hpp"
#include "sdk/search/term.hpp"

namespace uelu::search {

// A term of the functions and constants that mutations use, built in that many steps. It may read u
// if `gated`.
Term RandomTerm(std::size_t steps, bool gated, Dice& dice);

// One change to the shape of a term that reads an input. It may come to read u if `gated`.
Term Mutate(Term term, bool gated, Dice& dice);

// term + c * f(x) or term * (1 + c * f(x)), for a random function of one of the term's inputs.
Term Correct(const Term& term, Dice& dice);

// Changes one of the term's numbers, if it has any.
Term MoveConstant(Term term, Dice& dice);

// Freezes a parameter, or adds one, and leaves the shape at the start of training as it is.
Term MutateTrainables(Term term, Dice& dice);

// A blend of the two, or the first with a part of the second. Both read an input.
Term Cross(Term term, Term donor, Dice& dice);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_MUTATION_HPP_
