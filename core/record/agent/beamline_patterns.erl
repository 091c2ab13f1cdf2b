%% Which functions are traced. The VM can only trace all of a module as it loads, or none of it. So every new
%% module starts wholly traced and is narrowed when we hear of it, and the importer leaves out the strays.
-module(beamline_patterns).
-export([start/3, narrow/2, refresh/1, wanted_functions/1]).
-export_type([patterns/0, pattern/0]).

-type pattern() :: {app, atom()} | {atom(), atom(), arity() | '_'}.
-opaque patterns() :: #{trace := beamline_trace:trace(), link := beamline_link:link(), mode := trace | sample | count,
                        around := tuple() | none, notes := [mfa()], seen := #{module() => true},
                        apps := [{pos_integer(), atom()}], unmatched := [pos_integer()],
                        wanted := #{atom() => [{pos_integer(), atom(), arity() | '_'}]}}.

-define(EVERYTHING, {'_', '_', '_'}).

-spec start(beamline_trace:trace(), beamline_link:link(), beamline_agent:settings()) -> patterns().
start(Trace, Link, #{mode := Mode, calls := Calls, around := Around} = Settings) ->
    Numbered = lists:enumerate([Pattern || {_, Pattern} <- Calls]),
    Patterns = #{trace => Trace, link => Link, mode => Mode, around => Around, notes => notes(Settings),
                 seen => maps:from_keys(erlang:loaded(), true), wanted => #{},
                 apps => [{Number, App} || {Number, {app, App}} <- Numbered],
                 unmatched => [Number || {Number, _} <- Numbered]},
    beamline_link:records(Link, [{pattern, Text} || {Text, _} <- Calls]),
    _ = [trace_new_modules(Trace, specification(Mode), kinds(Mode)) || Calls =/= []],
    _ = [begin trace_new_modules(Trace, gate(Around), [meta]), beamline_trace:function(Trace, Around, gate(Around), [meta]) end ||
            Around =/= none],
    refresh(lists:foldl(fun want/2, Patterns, [Wish || {_, {_, _, _}} = Wish <- Numbered])).

-spec specification(atom()) -> term().
specification(count) -> true;
specification(_) -> [{'_', [], [{message, {caller}}]}].

-spec kinds(atom()) -> [beamline_trace:flag()].
kinds(count) -> [call_count, call_time];
kinds(_) -> [local].

-spec gate({atom(), atom(), arity()}) -> term().
gate({_, _, Arity}) ->
    [{lists:duplicate(Arity, '_'), [], [{message, gate}, {exception_trace}]}].

-spec trace_new_modules(beamline_trace:trace(), term(), [beamline_trace:flag()]) -> non_neg_integer().
trace_new_modules(Trace, Specification, Kinds) ->
    beamline_guard:on_end(fun() -> [beamline_trace:function(Trace, Which, false, Kinds) || Which <- [on_load, ?EVERYTHING]] end),
    beamline_trace:function(Trace, on_load, Specification, Kinds).

%% Calls that say something by their arguments, in whichever process they are made.
-spec notes(beamline_agent:settings()) -> [mfa()].
notes(#{mode := trace, aspects := Aspects}) ->
    Notes = [{proc_lib, set_label, 1}] ++
        [{et, trace_me, 5} || lists:member(sequences, Aspects)] ++
        [{s_group, Function, Arity} || lists:member(groups, Aspects),
            {Function, Arity} <- [{new_s_group, 2}, {delete_s_group, 1}, {add_nodes, 2}, {remove_nodes, 2}]],
    _ = code:ensure_modules_loaded(lists:usort([Module || {Module, _, _} <- Notes])),
    Notes;
notes(_) ->
    [].

-spec want({pos_integer(), {atom(), atom(), arity() | '_'}}, patterns()) -> patterns().
want({Number, {Module, Function, Arity} = Which}, #{trace := Trace, mode := Mode, wanted := Wanted} = Patterns) ->
    beamline_link:records(map_get(link, Patterns), [{wanted, Number, Which}]),
    %% Setting a counter twice resets it, which can crash the VM.
    _ = is_wide(Module, Patterns) orelse beamline_trace:function(Trace, Which, specification(Mode), kinds(Mode)),
    Patterns#{wanted := Wanted#{Module => [{Number, Function, Arity} | maps:get(Module, Wanted, [])]}}.

-spec is_wide(atom(), patterns()) -> boolean().
is_wide('_', _) -> false;
is_wide(Module, #{trace := Trace, mode := count}) -> is_on(Trace, {Module, module_info, 0}, call_count);
is_wide(Module, #{trace := Trace}) -> is_on(Trace, {Module, module_info, 0}, traced).

-spec is_on(beamline_trace:trace(), mfa(), atom()) -> boolean().
is_on(Trace, Function, Item) ->
    not lists:member(beamline_trace:info(Trace, Function, Item), [false, undefined, []]).

-spec functions_of(module()) -> [{atom(), arity()}].
functions_of(Module) ->
    try erlang:get_module_info(Module, functions) catch error:badarg -> [] end.

%% The numbers of the patterns that want a function.
-spec wanting(mfa(), patterns()) -> [pos_integer()].
wanting({Module, Function, Arity}, #{wanted := Wanted}) ->
    [Number || {Number, Name, Count} <- maps:get(Module, Wanted, []) ++ maps:get('_', Wanted, []),
               Name =:= '_' orelse Name =:= Function, Count =:= '_' orelse Count =:= Arity].

-spec wanted_functions(patterns()) -> [mfa()].
wanted_functions(Patterns) ->
    [{Module, Function, Arity} || Module <- erlang:loaded(), {Function, Arity} <- functions_of(Module),
                                  wanting({Module, Function, Arity}, Patterns) =/= []].

-spec narrow(module(), patterns()) -> patterns().
narrow(Module, #{trace := Trace, around := Around, mode := Mode} = Before) ->
    #{apps := Apps} = Patterns = find_apps(Before),
    %% It may yet turn out to be part of an application that is not loaded.
    IsUndecided = Apps =/= [] andalso application:get_application(Module) =:= undefined,
    _ = [keep_only(Trace, Module, fun(Function) -> wanting(Function, Patterns) =/= [] end, kinds(Mode)) ||
            not IsUndecided, wanting({Module, module_info, 0}, Patterns) =:= [], is_wide(Module, Patterns)],
    _ = [keep_only(Trace, Module, fun(Function) -> Function =:= Around end, [meta]) ||
            Around =/= none, is_on(Trace, {Module, module_info, 0}, meta)],
    Patterns.

%% What is wanted is never turned off, even for a moment.
-spec keep_only(beamline_trace:trace(), module(), fun((mfa()) -> boolean()), [beamline_trace:flag()]) -> ok.
keep_only(Trace, Module, IsWanted, Kinds) ->
    Unwanted = case lists:partition(IsWanted, [{Module, Name, Arity} || {Name, Arity} <- functions_of(Module)]) of
                   {[], _} -> [{Module, '_', '_'}];
                   {_, Others} -> Others
               end,
    lists:foreach(fun(Which) -> beamline_trace:function(Trace, Which, false, Kinds) end, Unwanted).

-spec find_apps(patterns()) -> patterns().
find_apps(#{apps := Apps} = Patterns) ->
    Found = [{Wish, Modules} || {_, App} = Wish <- Apps, {ok, Modules} <- [application:get_key(App, modules)]],
    lists:foldl(fun want/2, Patterns#{apps := Apps -- [Wish || {Wish, _} <- Found]},
                [{Number, {Module, '_', '_'}} || {{Number, _}, Modules} <- Found, Module <- Modules]).

%% Catches up with what has been loaded since the last call.
-spec refresh(patterns()) -> patterns().
refresh(#{trace := Trace, notes := Notes} = Patterns) ->
    _ = [begin
             beamline_guard:on_end(fun() -> beamline_trace:function(Trace, Note, false, [meta]) end),
             beamline_trace:function(Trace, Note, [{'_', [], [{message, note}]}], [meta])
         end || {Module, Function, Arity} = Note <- Notes, erlang:function_exported(Module, Function, Arity),
                not is_on(Trace, Note, meta)],
    report_matches(narrow_new_modules(find_apps(Patterns))).

%% Counting gives no events to hear of a module by.
-spec narrow_new_modules(patterns()) -> patterns().
narrow_new_modules(#{mode := count, seen := Seen} = Patterns) ->
    New = [Module || Module <- erlang:loaded(), not is_map_key(Module, Seen)],
    lists:foldl(fun narrow/2, Patterns#{seen := maps:merge(Seen, maps:from_keys(New, true))}, New);
narrow_new_modules(Patterns) ->
    Patterns.

-spec report_matches(patterns()) -> patterns().
report_matches(#{unmatched := Unmatched, wanted := Wanted, link := Link} = Patterns) ->
    Matched = lists:usort([Number || Unmatched =/= [], {Module, Wishes} <- maps:to_list(Wanted),
                                     {Number, _, _} <- Wishes, lists:member(Number, Unmatched),
                                     Module =:= '_' orelse matches(Module, Number, Patterns)]),
    beamline_link:records(Link, [{matched, Number} || Number <- Matched]),
    Patterns#{unmatched := Unmatched -- Matched}.

-spec matches(module(), pos_integer(), patterns()) -> boolean().
matches(Module, Number, Patterns) ->
    lists:any(fun({Name, Arity}) -> lists:member(Number, wanting({Module, Name, Arity}, Patterns)) end,
              functions_of(Module)).
