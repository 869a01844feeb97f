// Every diagnostic of Sluice's own. The arguments are checked against the format when the compiler is built,
// and a test fails for any message that no other test expects.
//
// A message is in lower case with no full stop, states the situation before the hint, and names what the
// user wrote.
#pragma once

#include <string_view>

namespace sluice::frontend::message {

using Text = std::string_view;

// Files and brackets
inline constexpr Text binary_file = "'{}' is not text in UTF-8 or another 8-bit encoding";
inline constexpr Text file_too_large = "'{}' is larger than the limit of {} MiB";
inline constexpr Text nested_too_deeply = "brackets are nested more deeply than the limit of {}";
inline constexpr Text too_many_operators = "more unary operators follow one another than the limit of {}";
inline constexpr Text front_end_failed = "Clang, which checks '{}' for Sluice, cannot run with these flags: {}";
inline constexpr Text unclosed_comment = "unterminated /* comment";
inline constexpr Text unclosed_bracket = "this '{}' is never closed";
inline constexpr Text unopened_bracket = "this '{}' closes nothing";
inline constexpr Text mismatched_bracket = "expected '{}' before this '{}'";
inline constexpr Text note_opened_here = "to match this '{}'";

// Syntax
inline constexpr Text malformed_filter =
    "expected a filter declaration of the form 'filter In => Out name(parameters)'";
inline constexpr Text statement_outside_function = "a parallel statement must stand in a function";
inline constexpr Text operator_in_expression =
    "'{}' cannot stand in an expression; a graph is a statement of its own and has no value";
inline constexpr Text expected_operand = "expected {} {} '{}'";
inline constexpr Text expected_expression = "expected an expression in {}";
inline constexpr Text expected_semicolon = "expected ';' after {}";
inline constexpr Text semicolon_before_graph = "expected ';' before the parallel statement";
inline constexpr Text library_not_included = "'sluice::{}' needs '#include <sluice/filters.xhpp>'";
inline constexpr Text note_include_here = "include it here";
inline constexpr Text mixed_operators = "'{}' and '{}' do not mix; put parentheses around one of the graphs";
inline constexpr Text misplaced_marker = "'{}' is not an arrow that can stand {}";
inline constexpr Text deduced_in_part = "'auto' stands for a whole element type, with at most a concept before it";
inline constexpr Text deduced_from_list =
    "a braced list has no type to deduce the output from; name the type before it";
inline constexpr Text nothing_to_zip = "'&=>' zips the branches before it, as in '(a() ||| b()) &=> c()'";
inline constexpr Text logical_or = "'||' does not join filter calls; branches are written with '|||'";
inline constexpr Text loose_marker = "the marker '{}' must touch its arrow, with no space between";
inline constexpr Text malformed_count = "expected a filter call; for a number of instances write ':[n]' behind it";
inline constexpr Text function_try_block = "a filter's body cannot be a 'try' block; put the 'try' inside the braces";
inline constexpr Text synchronized_filter = "a filter cannot be 'synchronized'; use a 'synchronized' block in its body";
inline constexpr Text second_work_block = "filter '{}' has a second 'work' block";
inline constexpr Text note_first_work_block = "the first is here";
inline constexpr Text nested_work_block = "a 'work' block must stand directly in the body of its filter";
inline constexpr Text expected_braces = "expected '{{' after '{} (...)'";
inline constexpr Text work_without_variable = "a 'work' block declares its element, as in 'work ({} x)'";
inline constexpr Text addfilter_outside_block =
    "'addfilter' must stand in a '=> {{ }}', '||| {{ }}' or '?? {{ }}' block";
inline constexpr Text addfilter_takes_one = "'addfilter' takes one operand; put parentheses around the graph";
inline constexpr Text unknown_attribute = "unknown attribute 'sluice::{}'";
inline constexpr Text misplaced_attribute = "'sluice::{}' belongs {}";
inline constexpr Text attribute_arguments = "'sluice::{}' takes {}";
inline constexpr Text keyword_outside_filter = "'{}' is not declared, and is a keyword only in the body of a filter";
inline constexpr Text construct_in_macro = "stream constructs are not recognised in {}";
inline constexpr Text construct_in_plain_file = "stream constructs are recognised only in '.xcpp' and '.xhpp' files";
inline constexpr Text macro_returns = "a macro cannot expand to the 'return' of a filter; write it in the body";

// Declarations
inline constexpr Text reference_element =
    "element type '{}' is a reference; streams hold objects, so use a value or a pointer";
inline constexpr Text unmovable_element = "element type '{}' is not an object type that can be moved";
inline constexpr Text incomplete_element = "element type '{}' is incomplete";
inline constexpr Text unmovable_parameter =
    "a parameter of type '{}' cannot be moved into the filter; take it by reference";
inline constexpr Text unsupported_filter = "a filter cannot be {}";
inline constexpr Text stream_types_differ = "'{}' differs from an earlier declaration only in its stream types";
inline constexpr Text filter_and_function = "'{}' is declared both as a filter and as a function";
inline constexpr Text note_declared_as = "declared here as {}";
inline constexpr Text override_kind = "{} '{}' cannot override a {}";
inline constexpr Text override_input = "an override of '{}' must accept its input '{}', which does not connect to '{}'";
inline constexpr Text override_output = "an override of '{}' must give its output '{}', to which '{}' does not connect";
inline constexpr Text override_unsupported = "'{}' cannot override with these stream types, since {}";
inline constexpr Text synchronized_needs_types =
    "'synchronized' here must exclude that of the base '{}', which cannot be found with both -fno-rtti and "
    "-fno-exceptions; drop one of those flags, or make it the first base";
inline constexpr Text synchronized_non_member =
    "only a member function can be 'synchronized'; use a 'synchronized' block";

// Bodies
inline constexpr Text work_without_input = "filter '{}' has no input, so it cannot have a 'work' block";
inline constexpr Text work_variable_narrows = "the 'work' variable of type '{}' would {} the element of type '{}'";
inline constexpr Text input_never_read =
    "filter '{}' never reads its input; give it a 'work' block or a statement that takes '{}'";
inline constexpr Text push_without_output = "filter '{}' has output 'void', so it cannot {}";
inline constexpr Text push_takes_one =
    "'push' takes one element; to call a function of that name write 'this->push' or '::push'";
inline constexpr Text return_in_work =
    "this 'return' ends the stream of filter '{}' after its first element; to go on to the next, write 'push'";
inline constexpr Text hidden_push = "this pushes to the output of filter '{}', and does not call the local 'push'";
inline constexpr Text note_local_push = "the local is declared here; to push without a warning, drop the parentheses";
inline constexpr Text teleport_without_type = "a teleport needs an element type, as in 'teleport<int>'";
inline constexpr Text not_a_teleport = "expected a teleport, but this has type '{}'";
inline constexpr Text return_copies = "'return' would copy this '{}', which cannot be copied";

// Deduced types
inline constexpr Text nothing_to_deduce_from = "no stream enters {}, so its input type cannot be deduced";
inline constexpr Text deduced_from_several =
    "the input of {} cannot be deduced, since {} gives '{}' and {} gives '{}'; name a type that takes both";
inline constexpr Text unsatisfied_input = "{} takes only '{}', but {} gives '{}'";
inline constexpr Text outputs_disagree = "the output of {} is deduced as '{}' here, but as '{}' before";
inline constexpr Text note_first_output = "it is first deduced here";
inline constexpr Text deduced_without_definition = "{} has deduced types, so it must be defined before it is called";
inline constexpr Text deduced_recursion = "{} has deduced types, so it cannot call itself; name its types";
inline constexpr Text deduced_too_late =
    "the output of {} cannot be deduced in a generic lambda with a return type; name it in a filter's header";
inline constexpr Text note_deduced = "in {}, whose input is '{}' from {}";
inline constexpr Text note_auto_is_wrapper =
    "an 'auto' variable is the wrapper itself; to get the element, declare it as '{}&'";
inline constexpr Text note_deduced_call = "in {}, called here";

// Statements
inline constexpr Text zip_without_output = "{} has no output for '&=>' to zip";
inline constexpr Text not_an_alternative = "{} takes '{}', which is not one of the alternatives of '{}'";
inline constexpr Text alternative_without_branch = "no branch takes the alternative '{}' of '{}'";
inline constexpr Text alternative_with_two_branches = "both {} and {} take the alternative '{}'; one branch must";
inline constexpr Text branch_of_several_types = "this branch takes both '{}' and '{}'; give each alternative its own";
inline constexpr Text not_a_stop_token = "'sluice::stop' takes a 'std::stop_token', but this has type '{}'";
inline constexpr Text not_a_duration =
    "'sluice::latency' takes a 'std::chrono::duration', such as '5ms', but this has type '{}'";
inline constexpr Text latency_of_a_part =
    "this statement uses the streams of its filter; put 'sluice::latency' on the one that has the source and the sink";
inline constexpr Text lost_write =
    "{} only writes to its copy of an element; to change the range itself, use 'sluice::refs' in place of 'each'";
inline constexpr Text rebound_reference =
    "this makes the 'std::reference_wrapper' refer to another object; to change the element, declare it as '{}&'";
inline constexpr Text note_copies_here = "the elements are copied here";
inline constexpr Text not_a_filter_call = "expected a filter call, but {}";
inline constexpr Text filter_in_expression =
    "filter '{}' can only be called in a parallel statement or after 'addfilter'";
inline constexpr Text does_not_connect = "cannot connect {}, which gives '{}', to {}, which takes '{}'";
inline constexpr Text note_narrowing = "'{}' to '{}' is a narrowing conversion; convert in a filter";
inline constexpr Text no_common_element = "no one element type connects all the branches on both sides of this arrow";
inline constexpr Text branches_disagree = "{} has {} but {} has none; either all of them have one or none has";
inline constexpr Text unconnected_input = "nothing gives {} its input of type '{}'; start the statement with a source";
inline constexpr Text unconnected_output =
    "nothing takes the output of {}, of type '{}'; end the statement with a sink";
inline constexpr Text reads_beside_work = "filter '{}' has a 'work' block, so no statement can read its input";
inline constexpr Text streams_in_wrong_place = "a statement that {} of filter '{}' cannot stand in {}";
inline constexpr Text nothing_to_govern = "this marker has nothing to {}: {} is neither replicated nor a '|||' graph";
inline constexpr Text unused_header_marker = "the marker in the header of '{}' has no statement to {}";
inline constexpr Text broadcast_needs_count = "a broadcast needs a fixed number of instances; write ':[n]'";
inline constexpr Text broadcast_copies = "a broadcast copies each element, but '{}' cannot be copied";
inline constexpr Text bad_key = "this key cannot be applied to an element of type '{}', or its result cannot be hashed";
inline constexpr Text replica_copies =
    "each instance of '{}' needs its own copy of a parameter of type '{}', which cannot be copied";
inline constexpr Text count_not_integer = "{} must be an integer, but has type '{}'";
inline constexpr Text count_below_one = "{} is {}, but must be at least 1";
inline constexpr Text label_without_input = "{} has no input for a teleport to lead to";
inline constexpr Text pipeline_block_place =
    "a '=> {{ }}' block must stand in a filter whose input connects to its output";
inline constexpr Text reads_in_block =
    "this statement would read the input before its block does; add it with 'addfilter'";
inline constexpr Text leaves_block = "'{}' cannot leave a block, whose graph runs at its end";
inline constexpr Text dangles = "{} would dangle: the graph runs after {} is gone";
inline constexpr Text note_instantiated = "in '{}', instantiated here";
inline constexpr Text note_library = "reported in this library code";

// Remote filters
inline constexpr Text remote_member = "remote filter '{}' has a 'this', which stays on rank 0; make it 'static'";
inline constexpr Text remote_reference =
    "parameter {} of remote filter '{}' is a reference that is not 'const', but other ranks get a copy";
inline constexpr Text remote_base_reference =
    "parameter {} of remote filter '{}' may refer to a class derived from '{}', but only that base would be sent";
inline constexpr Text remote_only_declared = "filter '{}' is declared as remote, so mark its definition too";
inline constexpr Text remote_teleport = "remote filter '{}' uses a teleport, which does not reach other ranks";
inline constexpr Text remote_type = "{} of remote filter '{}' has type '{}', which cannot be sent to another rank";
inline constexpr Text note_holds = "'{}' holds a '{}' here";
inline constexpr Text note_address = "'{}' is an address, which means nothing in another process";
inline constexpr Text note_not_an_owner =
    "'{}' does not own its values alone; use a container, a 'std::unique_ptr' or the value itself";
inline constexpr Text note_needs_serialiser = "'{}' {}; to send it, specialise 'sluice::Serialiser'";
inline constexpr Text remote_writes_global =
    "remote filter {} writes {}, a global of which each rank has its own; use a local, or push the value";
inline constexpr Text remote_writes_argument =
    "remote filter {} writes into its argument {}, of which other ranks get a copy; push the value instead";
inline constexpr Text remote_reads_changed_global =
    "remote filter {} uses {}, a global that changes on rank 0 alone; pass it as an argument";
inline constexpr Text remote_reads_unseen_global =
    "remote filter {} uses {}, a global of code that Sluice cannot see; make it 'const', or pass it as an argument";
inline constexpr Text remote_static_of_first_call =
    "remote filter {} uses {}, a static that each rank would initialise from its own first call";
inline constexpr Text note_global_changed = "it is changed here, after static initialisation";
inline constexpr Text remote_stays =
    "remote filter {} reads its input through a statement, so only the remote filters in that leave rank 0; mark one";

// Whole programs
inline constexpr Text never_defined = "filter '{}' is used, but none of the program's files defines it";
inline constexpr Text no_main = "the program has no 'main' function";
inline constexpr Text empty_program = "'{}' is empty, and a program needs a 'main' function";
inline constexpr Text unspellable_include = "no '#include' can name '{}'; rename its folder";
inline constexpr Text too_many_errors = "stopping after {} errors";

// Races and their repair
inline constexpr Text race = "data race on {} between {}";
inline constexpr Text note_other_access = "{} {} it here, and {}";
inline constexpr Text note_called = "in {}, which is called here";
inline constexpr Text note_lock_held = "the {} holds {}{}, which is taken here";
inline constexpr Text note_concurrent = "this statement runs them at the same time";
inline constexpr Text note_copies = "the instances of this stage run at the same time";
inline constexpr Text bad_model = "the model of '{}' {}";
inline constexpr Text note_thread = "the thread starts here, and may still be running then";
inline constexpr Text note_threads = "the threads that start here run at the same time";
inline constexpr Text note_in_thread = "not repaired, since a thread of the program's own takes part";
inline constexpr Text note_add_lock = "take a lock here, as '--sync=locks' would";
inline constexpr Text repaired = "repaired the race on {} between {} by {}";
inline constexpr Text note_changed = "the generated code has this change";
inline constexpr Text note_handed_on =
    "no lock can help, since the object is used after it was pushed; push a copy or a new object";
inline constexpr Text note_elsewhere = "not repaired, since this access is in code that this command cannot change";
inline constexpr Text note_waits = "not repaired, since the lock would be held across a push or a wait";
inline constexpr Text note_split =
    "not repaired, since this access belongs with an earlier one, and no lock can be held from that to this";
inline constexpr Text note_earlier_access = "the earlier access is here";
inline constexpr Text note_outlives_lock =
    "not repaired, since this pointer would outlive any lock, and what it points to can be moved or freed";
inline constexpr Text note_no_room = "not repaired, since no lock fits around this code as it is written";
inline constexpr Text note_closes_cycle = "not repaired, since a lock here would close a cycle in the order of locks";
inline constexpr Text note_constexpr = "not repaired, since a 'constexpr' function cannot take a lock";

// State, locks and threads
inline constexpr Text state = "filter {} is replicated, but {} depends on what earlier actions left in {}";
inline constexpr Text state_runs_alone =
    "filter {} gets one instance in spite of the '+', since {} depends on what earlier actions left in {}";
inline constexpr Text doubt_runs_alone =
    "filter {} gets one instance in spite of the '+', since an action may read what earlier ones left in {}";
inline constexpr Text note_unproved_read = "this could not be shown to read only what the same action has written";
inline constexpr Text note_scratch =
    "if {} carries nothing over, declare it in the 'work' block, or mark the filter '[[sluice::replicable]]'";
inline constexpr Text unequal_rates =
    "this branch pushes {} for each element, so {} may have to store a surplus that grows with the stream";
inline constexpr Text note_lower_rate = "this one pushes {}";
inline constexpr Text note_join_first_come = "join the branches with '?=>' to pass elements on as they come";
inline constexpr Text unordered_runs_alone =
    "this stage gets one instance in spite of the '+', since the order of several could not be restored; "
    "join with '?=>' if it does not matter";
inline constexpr Text routed_branch_unordered =
    "this branch does not keep the order of its input, so the join behind the routed branches cannot; "
    "join with '?=>' if the order does not matter";
inline constexpr Text note_unordered_branches = "'|||' does not keep the order of its input";
inline constexpr Text note_unordered_label = "a teleport adds elements here";
inline constexpr Text note_unordered_marker = "a marker changes the order here";
inline constexpr Text note_unordered_try =
    "this statement stands in a 'try' block, which must see the whole stream fail";
inline constexpr Text note_unordered_sink = "this statement reads its filter's input, but does not write its output";
inline constexpr Text fed_singly =
    "this stage gets one element at a time, so that the source has read no further when a filter leaves early";
inline constexpr Text note_rest_is_read =
    "the rest of the source's input is read here; to work in parallel, leave early before that stage";
inline constexpr Text note_input_escapes =
    "code that is not visible may read the rest of the source's input, which it can reach from here; "
    "to work in parallel, leave early before that stage";
inline constexpr Text note_state_read = "an action reads {} here";
inline constexpr Text note_state_written = "and may see what an earlier one wrote here";
inline constexpr Text note_replicable =
    "that function has no visible body; if it carries nothing over, mark the filter '[[sluice::replicable]]'";
inline constexpr Text lock_order = "{} may take {} in opposite orders, and deadlock";
inline constexpr Text lock_cycle = "filters may take {} in a cycle, and deadlock";
inline constexpr Text note_taken_first = "{} first takes {} here";
inline constexpr Text note_taken_second = "and then {} here";
inline constexpr Text push_under_lock = "this {} holds {} while it may wait for filter {}, which takes that lock";
inline constexpr Text note_lock_taken = "the lock is taken here";
inline constexpr Text note_lock_wanted = "{} takes it here";
inline constexpr Text lock_across_work = "filter {} holds {} across its 'work' block, whose actions may change threads";
inline constexpr Text thread_local_carried =
    "filter {} keeps the thread_local {} between actions, which may change threads";
inline constexpr Text thread_local_set_outside =
    "filter {} reads the thread_local {}, but may run on another thread than the one that has set it";
inline constexpr Text note_set_for_one_thread = "this sets it for the thread that reaches the statement alone";
inline constexpr Text note_share_variable = "pass its value as an argument, or make it one variable for all threads";
inline constexpr Text note_pin = "'[[sluice::pinned]]' keeps each instance on one thread";
inline constexpr Text ambiguous_report = "'{}' has several stages named '{}', so their load is not shown";
inline constexpr Text left_out = "the analyses leave out '{}', which Clang cannot read: {}";
inline constexpr Text unusable_summary =
    "the analyses leave out a library, since '{}' is damaged or of another version";
inline constexpr Text outdated_summary =
    "the analyses leave out '{}', which another version of Sluice built; rebuild it";
inline constexpr Text not_formatted = "the file is not formatted from here on; run 'sluice format -i' on it";
inline constexpr Text tidy_cannot_read = "clang-tidy cannot read this, so it may miss findings nearby: {}";
inline constexpr Text stale_profile = "'{}' has changed since '{}' was made, so its cost is estimated";
inline constexpr Text foreign_profile = "'{}' has nothing on the functions of this program";
inline constexpr Text stale_report = "'{}' is of another program or version: these files have no stage '{}'";
inline constexpr Text unreadable =
    "the analyses cannot follow the control flow of '{}', so faults in it may go unreported";
inline constexpr Text out_of_budget =
    "the analyses stopped at their budget of {} million steps, so faults may go unreported; raise '--analysis-budget'";
inline constexpr Text note_unjudged =
    "they could not tell which filters have state, so each '+' on one that is not '[[sluice::replicable]]' gets one "
    "instance";

}  // namespace sluice::frontend::message
