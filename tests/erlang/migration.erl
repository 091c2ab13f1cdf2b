%% Runs the clients of tests/fixtures/migrate, and writes random ones.
-module(migration).
-export([run/1, generate/1, compare/1]).

%% Prints what each function of one argument gives, and what it says on the way.
run([Folder | Names]) ->
    Options = [binary, report_errors, {i, Folder} | [warnings_as_errors || lists:member("client", Names)]],
    Modules = [load(compile:file(filename:join(Folder, Name), Options)) || Name <- Names],
    Client = lists:last(Modules),
    [
        io:format("~w(~w): ~0p~n", [Function, N, outcome(Client, Function, N)])
     || {Function, 1} <- lists:sort(Client:module_info(exports)), Function =/= module_info, N <- [0, 1, 2, 3]
    ],
    halt().

load({ok, Module, Beam}) ->
    {module, Module} = code:load_binary(Module, "", Beam),
    Module.

%% The reason of a crash may name the new value.
outcome(Client, Function, N) ->
    put(said, []),
    Result = try Client:Function(N) catch error:_ -> crashed end,
    {Result, lists:reverse(get(said))}.

%% Compiles the files that differ between two copies of OTP's libraries, and prints how many they are.
compare([Before, After]) ->
    Read = fun(Folder, Name) -> element(2, file:read_file(filename:join(Folder, Name))) end,
    Changed = [Name || Name <- filelib:wildcard("**/*.[eh]rl", After), Read(Before, Name) =/= Read(After, Name)],
    [] = [Name || Name <- Changed, binary:match(Read(Before, Name), <<"dict">>) =:= nomatch],
    %% Some sources include a header by its path in OTP's own tree, where folders have no version.
    [ok = file:make_symlink(Name, filename:join(After, hd(string:split(Name, "-")))) || Name <- filelib:wildcard("*-*", After)],
    %% EUnit's header asks for this parse transform, whose package may not be installed.
    {_, {ok, _, _} = Transform} = compile_in(After, "eunit/src/eunit_autoexport.erl"),
    load(Transform),
    [compile_in(After, Name) || Name <- Changed, filename:extension(Name) =:= ".erl"],
    io:format("~w files~n", [length(Changed)]),
    halt().

compile_in(Folder, Name) ->
    Application = filename:join(Folder, hd(filename:split(Name))),
    Patterns = [Folder ++ "/*/include" | [Application ++ Part || Part <- ["/src", "/src/*"]]],
    Includes = [{i, Path} || Path <- lists:flatmap(fun filelib:wildcard/1, Patterns)],
    Versions = [{d, Macro, "1"} || Macro <- ['VSN', vsn, version]],
    {Name, {ok, _, _}} = {Name, compile:file(filename:join(Folder, Name), [binary, report_errors | Includes ++ Versions])}.

generate([Seed, Path]) ->
    rand:seed(exsss, list_to_integer(Seed)),
    Functions = [io_lib:format("f~w(A) ->~n    ~s.~n", [Id, body(3, ["A"])]) || Id <- lists:seq(1, 150)],
    Head = "-module(random_client).\n-compile([export_all, no_copt, no_ssa_opt]).\n",
    ok = file:write_file(Path, [Head | Functions]),
    halt().

%% Its variables have the adapter's names, so that any capture would show.
body(Depth, Bound) ->
    case rand:uniform(3) of
        1 ->
            Name = pick(["B", "Key", "N", "X", "Tuple", "One", "Zero", "Result"]),
            [Name, " = ", number(Depth, Bound), ",\n    ", body(Depth, [Name | Bound])];
        _ ->
            any(Depth, Bound)
    end.

number(0, Bound) ->
    pick(["0", "1", "2", "3" | Bound]);
number(Depth, Bound) ->
    Inner = number(Depth - 1, Bound),
    case rand:uniform(5) of
        1 -> ["new_api:say(", Inner, ")"];
        2 -> ["old_api:size_of(", any(Depth - 1, Bound), ") * ", Inner];
        3 -> ["erlang:phash2(", any(Depth - 1, Bound), ", 4)"];
        _ -> Inner
    end.

any(0, Bound) ->
    number(0, Bound);
any(Depth, Bound) ->
    Number = fun() -> number(Depth - 1, Bound) end,
    Any = fun() -> any(Depth - 1, Bound) end,
    case rand:uniform(6) of
        1 -> ["old_api:", pick(["same", "swapped", "ignoring", "late", "lazy"]), "(", Any(), ", ", Any(), ")"];
        2 -> ["old_api:", pick(["twice", "is_zero", "search", "loose", "sign", "position"]), "(", Number(), ")"];
        3 -> ["{", Any(), ", ", Any(), "}"];
        4 -> ["new_api:say(", Any(), ")"];
        _ -> choice(Depth, Bound)
    end.

%% A fun keeps the clauses' variables from the code around it.
choice(Depth, Bound) ->
    New = "V" ++ integer_to_list(Depth),
    Part = fun() -> pick(["_", "1", "2", New, New, "{1, _}" | Bound]) end,
    {Function, Shapes} = pick([
        {"search", ["value", "false"]}, {"loose", ["some", "none"]}, {"sign", ["large", "small"]},
        {"position", ["match", "error", "nomatch"]}
    ]),
    Pattern = fun
        (Atom) when Atom =:= "false"; Atom =:= "none"; Atom =:= "nomatch" -> Atom;
        (Tag) -> lists:flatten(["{", Tag, ", ", Part(), "}"])
    end,
    Patterns = [Pattern(pick(Shapes)) || _ <- lists:seq(1, rand:uniform(3))] ++ pick([["_"], [New], [Pattern(S) || S <- Shapes]]),
    Clauses = [
        [One, pick(["", "", "", [" when ", pick(Known), " > 1"]]), " -> {", pick(Known), ", ", any(Depth - 1, Bound), "}"]
     || One <- Patterns, Known <- [[New || string:find(One, New) =/= nomatch] ++ Bound]
    ],
    ["(fun() -> case old_api:", Function, "(", number(Depth - 1, Bound), ") of ", lists:join("; ", Clauses), " end end)()"].

pick(Choices) -> lists:nth(rand:uniform(length(Choices)), Choices).
